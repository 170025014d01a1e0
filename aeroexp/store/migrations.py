"""Reading what earlier releases stored. Their files are never rewritten."""

from typing import Any


def summary_from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    method = content["config"]["method"]
    ours = method["_target_"].startswith("aeroexp.")
    content = {key: value for key, value in content.items() if key != "test_hash"}
    return content | {
        "deterministic": ours and not content["fitted"] and "seed" not in method,
        "inputs": {},
        "pixel_ranges": {},
    }
