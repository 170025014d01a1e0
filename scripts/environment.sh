# Sourced by the other scripts: `use_venv [EXTRA]` makes .venv if need be and puts it on PATH.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

use_venv() {
  local venv=$root/.venv extra=${1:-}
  local stamp=$venv/.installed-${extra:-base}
  local wanted
  wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
  if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
    echo "Installing aeroexp into .venv, which takes a few minutes the first time." >&2
    [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
    "$venv/bin/pip" install -qq -c "$root/constraints.txt" -e "$root${extra:+[$extra]}"
    echo "$wanted" > "$stamp"
  fi
  export PATH=$venv/bin:$PATH
}
