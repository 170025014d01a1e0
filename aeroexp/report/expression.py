"""The arithmetic of a claim, such as `map(ours, voc) - map(svm, voc)`."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from aeroexp.report import spans
from aeroexp.report.spans import Span

_DOTTED = re.compile(r"(?<![\w'\"/])[A-Za-z]\w*_\d+\.\d+")  # a condition such as fog_0.5
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "max": spans.largest,
    "mean": spans.mean,
    "min": spans.smallest,
}


class Term(NamedTuple):
    metric: str
    method: str
    dataset: str
    condition: str | None = None

    @property
    def key(self) -> str:
        """Its name in macros.tex and in reference results."""
        return "/".join(filter(None, [self.method, self.dataset, self.metric, self.condition]))


def value_text(value: object) -> str:
    """A setting as YAML spells it. 1.0 and 1 are the same."""
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def point_name(entry: str, values: Iterable[object]) -> str:
    """`ours[0.1]` is the entry `ours` where its sweep is at 0.1."""
    return f"{entry}[{','.join(map(value_text, values))}]"


def _name(node: ast.expr) -> str:
    match node:
        case ast.Subscript(value=entry, slice=at):
            values = at.elts if isinstance(at, ast.Tuple) else [at]
            return point_name(_name(entry), map(_name, values))
        case ast.Constant(value=value):
            return value_text(value)
    return ast.unparse(node)


class Expression:
    """Parsed and walked, never executed: a bundle's experiment is a stranger's text."""

    def __init__(self, text: str) -> None:
        self.terms: list[Term] = []
        try:
            source = _DOTTED.sub(r"'\g<0>'", " ".join(text.split()))
            self._evaluate = self._compile(ast.parse(source, mode="eval").body)
        except SyntaxError as error:
            raise ValueError(f"cannot read '{text}': {error.msg}") from error
        if not self.terms:
            raise ValueError(f"'{text}' measures nothing; write METRIC(method, dataset)")

    def __call__(self, values: Mapping[Term, Span]) -> Span:
        return self._evaluate(values)

    def _compile(self, node: ast.expr) -> Callable[[Mapping[Term, Span]], Span]:
        match node:
            case ast.Constant(value=int(number) | float(number)):
                return lambda _: Span.exactly(number)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._apply(operator.neg, [operand])
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], [left, right])
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as args) if name in _FUNCTIONS:
                return self._apply(_FUNCTIONS[name], args)
            case ast.Call(func=ast.Name(id=name), args=[_, _] | [_, _, _] as args):
                term = Term(name, *map(_name, args))
                self.terms += [] if term in self.terms else [term]
                return operator.itemgetter(term)
        raise ValueError(f"'{ast.unparse(node)}' is not a number or METRIC(method, dataset)")

    def _apply(self, function: Callable[..., Any], nodes: list[ast.expr]) -> Callable[..., Any]:
        parts = [self._compile(node) for node in nodes]
        return lambda values: function(*(part(values) for part in parts))
