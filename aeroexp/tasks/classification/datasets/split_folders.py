"""Telling the folders of a split from those of classes."""

import re
from collections.abc import Mapping, Set

from aeroexp.errors import UserError

PART_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "validate", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_WORDS = {
    **PART_NAMES,
    "trainval": "train",
    **dict.fromkeys(["eval", "evaluation", "holdout"], "eval"),
    **dict.fromkeys(["pred", "predict", "prediction", "unlabeled", "unlabelled"], "unlabelled"),
}
_GLUED = re.compile(r"(data)?(set|data|images?|imgs?)?s?$")
_BATCH = re.compile(r"(?i)(clip|vid|video|seq|batch|part|flight|images?|imgs?)[\W_]*\d*")
_WAY_OUT = (
    "Name a split's folders train, val and test, each with a folder for each class; leave a folder "
    "out with dataset.exclude; or list the images in a table and use dataset=image_csv."
)


def part_of(name: str) -> str | None:
    """The part that a name such as `seg_train`, `TestSet` or `val2017` speaks of."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    parts = {_WORDS.get(_GLUED.sub("", word.lower())) for word in words} - {None}
    return "train" if parts == {"train", "val"} else parts.pop() if len(parts) == 1 else None


def class_names(folders: Set[str]) -> set[str]:
    """Those that may name a class, as `clip3` and `batch_1` do not."""
    return {name for name in folders if not _BATCH.fullmatch(name)}


def split_folders(inside: Mapping[str, Set[str]], where: object) -> dict[str, str]:
    """The part of each labelled split folder, or nothing if the folders are classes.

    `inside` gives the subfolders of each folder that has images.
    """
    named = {name: part for name in inside if (part := part_of(name))}
    others = [name for name in inside if name not in named]
    classes = set().union(*(inside[name] for name in named if named[name] == "train"))
    is_split = len(set(named.values())) > 1
    if is_split and not others and len(classes) < 2:
        raise UserError(
            f"{_listed(named)} in {where} look like a split, but no training folder has a folder "
            f"for each class. {_WAY_OUT}"
        )
    for name in named:
        kinds = class_names(inside[name])
        twins = [other for other in others if len(kinds & inside[other]) > 1]
        lone = not is_split and len(inside) == 2 and len(others) == 1 and not inside[others[0]]
        if twins or (lone and len(kinds) > 1):
            raise UserError(
                f"{_listed([name, *(twins or others)])} in {where} may be classes, or the parts "
                f"of a split. {_WAY_OUT}"
            )
    if not is_split or len(classes) < 2:
        return {}
    # One folder of another name, as in `test/unknown/`, is no class.
    parts = {
        name: part
        for name, part in named.items()
        if inside[name] & classes or (len(inside[name]) > 1 and part != "unlabelled")
    }
    has_test = "test" in parts.values()
    spare = {"eval": "val" if has_test else "test", "unlabelled": "test"}
    parts = {name: spare.get(part, part) for name, part in parts.items()}
    for part in sorted(set(parts.values())):
        if len(rivals := [name for name in parts if parts[name] == part]) > 1:
            raise UserError(
                f"{_listed(rivals)} in {where} could each be its {part} part. {_WAY_OUT}"
            )
    return parts


def _listed(names: Mapping[str, str] | list[str]) -> str:
    return " and ".join(f"{name}/" for name in names)
