"""FlatZinc's expressions: literals, names, arrays and sets, read as the type that their place demands."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from combicore.csp.domain import Domain
from combicore.csp.model import Model
from combicore.errors import InputError, UnsupportedError
from encsel.readers.statements import decimal, excerpt

_INTEGER = re.compile(r"([-+]?\d+)|-?0(?:x[\da-fA-F]+|o[0-7]+)")
_FLOAT = re.compile(r"[-+]?\d+(\.\d+([eE][-+]?\d+)?|[eE][-+]?\d+)")
_NAME = re.compile(r"[A-Za-z_]\w*")
_ARGUMENT = re.compile(r"(?:[^,\[\]{}]++|\[[^\[\]]*+\]|\{[^{}]*+\})++")

NO_FLOATS = "floats are not supported"


def split_arguments(text: str) -> list[str]:
    """Cut at the commas outside brackets and braces."""
    parts = _ARGUMENT.findall(text) if "[" in text or "{" in text else text.split(",")
    if ",".join(parts) != text:
        raise InputError(f"brackets or commas do not match in {excerpt(text)}")
    return parts


def _items(text: str) -> list[str]:
    """What stands between the first and the last character, which are brackets."""
    inside = text[1:-1].strip().removesuffix(",")
    return split_arguments(inside) if inside else []


def _integer_literal(text: str) -> int:
    if match := _INTEGER.fullmatch(text):
        return decimal(text) if match[1] else int(text, 0)
    if _FLOAT.fullmatch(text):
        raise UnsupportedError(NO_FLOATS)
    if _NAME.fullmatch(text):
        raise InputError(f"{excerpt(text)} is not declared as a Boolean or an integer")
    raise InputError(f"expected an integer or a name, not {excerpt(text)}")


class Scope:
    """The names declared so far. Constants stand for fixed variables, so that either fits in any place."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._scalars = {"false": model.constant(0), "true": model.constant(1)}
        self._arrays: dict[str, Sequence[int]] = {}
        self._sets: dict[str, Domain] = {}
        self._converted_arrays: dict[tuple[str, Callable[[int], int]], Sequence[int]] = {}

    def bind(self, name: str, value: int | Sequence[int] | Domain) -> None:
        if name in self._scalars or name in self._arrays or name in self._sets:
            raise InputError(f"{name} is declared twice")
        table: dict[str, Any] = (
            self._scalars
            if isinstance(value, int)
            else self._sets
            if isinstance(value, Domain)
            else self._arrays
        )
        table[name] = value

    def variable(self, text: str) -> int:
        index = self._scalars.get(text)
        if index is None:
            text = text.strip()
            if text not in self._scalars:
                self._scalars[text] = self._model.constant(_integer_literal(text))
            return self._scalars[text]
        return index

    def boolean(self, text: str) -> int:
        return self._as_boolean(self.variable(text))

    def integer(self, text: str) -> int:
        return self._as_integer(self.variable(text))

    def variables(self, text: str) -> Sequence[int]:
        text = text.strip()
        if text in self._arrays:
            return self._arrays[text]
        if not (text.startswith("[") and text.endswith("]")):
            raise InputError(f"expected an array, not {excerpt(text)}")
        return list(map(self.variable, _items(text)))

    def booleans(self, text: str) -> Sequence[int]:
        return self._converted(text, self._as_boolean)

    def integers(self, text: str) -> Sequence[int]:
        return self._converted(text, self._as_integer)

    def integer_set(self, text: str) -> Domain:
        text = text.strip()
        if text in self._sets:
            return self._sets[text]
        if text.startswith("{") and text.endswith("}"):
            return Domain.of(_integer_literal(item.strip()) for item in _items(text))
        low, dots, high = text.partition("..")
        if not dots:
            raise InputError(f"expected a range or a set of integers, not {excerpt(text)}")
        return Domain(_integer_literal(low.strip()), _integer_literal(high.strip()))

    def _converted(self, text: str, convert: Callable[[int], int]) -> Sequence[int]:
        if text not in self._arrays:
            return list(map(convert, self.variables(text)))
        if (text, convert) not in self._converted_arrays:
            self._converted_arrays[text, convert] = list(map(convert, self._arrays[text]))
        return self._converted_arrays[text, convert]

    def _as_boolean(self, variable: int) -> int:
        domain = self._model.domains[variable]
        if domain.low < 0 or domain.high > 1:
            raise InputError("an integer stands where a Boolean is needed")
        return variable

    def _as_integer(self, variable: int) -> int:
        domain = self._model.domains[variable]
        if domain.low != domain.high:
            raise InputError("a variable stands where a constant is needed")
        return domain.low
