"""Text that may have a second form, in LaTeX. Only what is given as LaTeX goes unescaped."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict

_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"${mark}$" for mark in "<>|"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # each has a meaning straight after \\
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"±": r"$\pm$", "×": r"$\times$", "°": r"$^\circ$", "·": r"$\cdot$"},
    **{"†": r"$^\dagger$", "‡": r"$^\ddagger$"},
    **{"≥": r"$\geq$", "≤": r"$\leq$", "−": "$-$", "→": r"$\to$", "–": "--", "\n": " "},
    **{"α": r"$\alpha$", "λ": r"$\lambda$", "σ": r"$\sigma$", "Δ": r"$\Delta$", "θ": r"$\theta$"},
    **{"μ": r"$\mu$", "ν": r"$\nu$", "ρ": r"$\rho$", "≈": r"$\approx$", "√": r"$\surd$"},
    **{"β": r"$\beta$", "γ": r"$\gamma$", "ε": r"$\varepsilon$", "τ": r"$\tau$", "η": r"$\eta$"},
    **{chr(0x2080 + digit): f"$_{digit}$" for digit in range(10)},
}


class Latex(BaseModel):
    """A label in an experiment file. Pages, figures and spreadsheets show its `text`."""

    model_config = ConfigDict(extra="forbid")
    latex: str
    text: str | None = None


Label = str | Latex


class Text(str):
    """A `Latex` label as a string."""

    latex: str

    @classmethod
    def with_latex(cls, text: str, latex: str) -> Self:
        made = cls(text)
        made.latex = latex
        return made


def text_of(label: Label) -> str:
    if isinstance(label, Latex):
        return Text.with_latex(label.text or label.latex, label.latex)
    return label


def label_of(text: str) -> Label:
    return Latex(latex=text.latex, text=str(text)) if isinstance(text, Text) else text


def latex_of(text: str) -> str:
    return text.latex if isinstance(text, Text) else text.translate(str.maketrans(_ESCAPES))


def joined(*parts: str, by: str = "") -> str:
    """Like `by.join(parts)`, but each part keeps its LaTeX."""
    if not any(isinstance(part, Text) for part in parts):
        return by.join(parts)
    return Text.with_latex(by.join(parts), latex_of(by).join(map(latex_of, parts)))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(parts: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
