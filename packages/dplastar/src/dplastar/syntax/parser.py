"""An operator-precedence parser. It keeps its own stack of open brackets, so terms may nest to any depth."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from combicore.errors import LimitError
from dplastar.limits import MAX_INTEGER_BITS
from dplastar.syntax.operators import INFIX, PREFIX, Operator
from dplastar.syntax.terms import NIL, NOT, String, Term, Value, Var, join, make_list
from dplastar.syntax.tokens import TOKEN, Source, read_integer, stray_cause, unquoted

AGGREGATE = "$aggregate"
"""The name of the term that `avg<Salary>` is read as."""

_PLAIN = r"(?:[a-z]\w*+|[0-9]{1,18}+)"
_CONSTANT = re.compile(r"""[a-z]\w*+|-?[0-9]{1,18}+(?:\.[0-9]++)?|'[^'\\]*+'|"[^"\\]*+\"""", re.ASCII)
# Databases consist of such facts, and one match reads them ten times faster than tokens do.
_FLAT_FACT = re.compile(
    rf"""\s*+((?:([0-9]+\.[0-9]+(?:e-[0-9]+)?)[ ]?::[ ]?)? (?!not\()([a-z]\w*+)
    \((?: ({_PLAIN}(?:,[ ]?{_PLAIN})*+)
        | ((?:{_CONSTANT.pattern})(?:,[ ]?(?:{_CONSTANT.pattern}))*+) )\)\.)""",
    re.ASCII | re.VERBOSE,
)
_CLOSER = {"(": ")", "[": "]", "": "."}


def read_clauses(source: Source) -> Iterator[tuple[Value, int]]:
    """Each clause of a text, with the offset at which it starts."""
    parser, text = _Parser(source), source.text
    while True:
        if fact := _FLAT_FACT.match(text, parser.offset):
            _, probability, name, plain, mixed = fact.groups()
            if plain:
                words = plain.replace(" ", "").split(",")
                head = Term(name, *[int(word) if word < "a" else word for word in words])
            else:
                head = Term(name, *[_constant(word, source) for word in _CONSTANT.findall(mixed)])
            yield Term("::", float(probability), head) if probability else head, fact.start(1)
            parser.offset = fact.end()
            continue
        kind, _, start = parser.peek()
        if kind == "end":
            return
        yield parser.clause(), start


def _constant(word: str, source: Source) -> Value:
    if word[0] == "'":
        source.quoted.add(word[1:-1])
        return word[1:-1]
    if word[0] == '"':
        return String(word[1:-1])
    return word if word >= "a" else float(word) if "." in word else int(word)


def parse_term(text: str) -> Value:
    """Read one term, with or without a full stop."""
    source = Source(text if text.rstrip().endswith(".") else f"{text} .")
    parser = _Parser(source)
    term = parser.clause()
    kind, _, start = parser.peek()
    if kind != "end":
        raise source.syntax_error("expected one term, but the text goes on", start)
    return term


@dataclass
class _Bracket:
    """A clause, a group, a list or the arguments of a compound, while it is being read."""

    opener: str
    start: int
    name: str | None = None
    items: list[Value] = field(default_factory=list)
    has_tail: bool = False
    operands: list[Value] = field(default_factory=list)
    operators: list[tuple[str, Operator, bool]] = field(default_factory=list)
    """Those that still lack their right operand, and whether each is infix."""

    def apply_operator(self) -> None:
        name, _, is_infix = self.operators.pop()
        operand = self.operands.pop()
        if is_infix:
            operand = Term(name, self.operands.pop(), operand)
        elif name == "-" and isinstance(operand, int | float):
            operand = -operand
        else:
            operand = _compound(name, [operand])
        self.operands.append(operand)

    def end_item(self) -> None:
        while self.operators:
            self.apply_operator()
        self.items.append(self.operands.pop())

    def close(self) -> Value:
        self.end_item()
        if self.opener == "[":
            tail = self.items.pop() if self.has_tail else NIL
            return make_list(self.items, tail)
        return self.items[0] if self.name is None else _compound(self.name, self.items)


def _compound(name: str, args: list[Value]) -> Term:
    return Term(NOT, join(args, ",")) if name in (NOT, "not") else Term(name, *args)


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.offset = 0
        self._brackets: list[_Bracket] = []
        self._anonymous = count()

    def peek(self) -> tuple[str, str, int]:
        """The kind, text and offset of the next token."""
        token = TOKEN.match(self.source.text, self.offset)
        assert token is not None  # the pattern matches any character, and the end
        kind = str(token.lastgroup)
        if kind == "stray":
            start = token.start(kind)
            raise self.source.syntax_error(stray_cause(self.source.text, start), start)
        return kind, token[kind], token.start(kind) if kind != "end" else self.offset

    def _take(self) -> tuple[str, str, int]:
        kind, text, start = self.peek()
        self.offset = start + len(text)
        return kind, text, start

    def clause(self) -> Value:
        brackets = self._brackets = [_Bracket("", self.offset)]
        while True:
            operand = None
            while operand is None:
                operand = self._operand()
            brackets[-1].operands.append(operand)
            kind, text, start = self._take()
            while text == _CLOSER[brackets[-1].opener]:
                closed = brackets.pop().close()
                if not brackets:
                    return closed
                brackets[-1].operands.append(closed)
                kind, text, start = self._take()
            self._connective(kind, text, start)

    def _operand(self) -> Value | None:
        """Read an operand, or else a bracket or a prefix operator that comes before one."""
        kind, text, start = self._take()
        if kind == "word" and (text[0].isupper() or text[0] == "_"):
            return Var(f"_#{next(self._anonymous)}" if text == "_" else text)
        if kind in ("word", "symbol", "quoted"):
            return self._named(text, start)
        if kind == "integer":
            if len(text) > MAX_INTEGER_BITS / math.log2(16 if text.startswith("0x") else 10):
                cause = f"an integer has more than {MAX_INTEGER_BITS:,} bits"
                raise LimitError(cause, self.source.path, *self.source.position(start))
            return read_integer(text)
        if kind == "float":
            return float(text)
        if kind == "string":
            return String(unquoted(text))
        if kind == "aggregate":
            function, variable = text[:-1].split("<")
            return Term(AGGREGATE, function, Var(variable))
        if text == "[" and self.peek()[1] == "]":
            self._take()
            return NIL
        if text not in ("(", "["):
            raise self.source.syntax_error(f"expected a term, found {_describe(text)}", start)
        self._brackets.append(_Bracket(text, start))
        return None

    def _named(self, text: str, start: int) -> Value | None:
        name = text
        if text[0] == "'":
            name = unquoted(text)
            self.source.quoted.add(name)
        if self.source.text.startswith("(", self.offset) and text != ":-":
            self._brackets.append(_Bracket("(", self.offset, name))
            self.offset += 1
            return None
        if text in PREFIX and self.peek()[1] not in (",", ")", "]", "|"):
            self._brackets[-1].operators.append((name, PREFIX[name], False))
            return None
        if text in INFIX and not text.isalpha() and self.peek()[1] not in (",", ")", "]", "|"):
            raise self.source.syntax_error(f"expected a term, found {_describe(text)}", start)
        return name

    def _connective(self, kind: str, text: str, start: int) -> None:
        bracket = self._brackets[-1]
        in_list = bracket.opener == "["
        if (text == "," and (in_list or bracket.name is not None)) or (text == "|" and in_list):
            if bracket.has_tail:
                raise self.source.syntax_error("a list ends after the term that follows '|'", start)
            bracket.end_item()
            bracket.has_tail = text == "|"
        elif text in INFIX:
            self._infix(bracket, text, start)
        elif bracket.opener and (kind == "end" or text == "."):
            raise self.source.syntax_error(f"this '{bracket.opener}' is never closed", bracket.start)
        else:
            cause = f"expected an operator or '{_CLOSER[bracket.opener]}', found {_describe(text)}"
            raise self.source.syntax_error(cause, start)

    def _infix(self, bracket: _Bracket, name: str, start: int) -> None:
        operator = INFIX[name]
        while bracket.operators and bracket.operators[-1][1].priority <= operator.left:
            bracket.apply_operator()
        if bracket.operators and bracket.operators[-1][1].right < operator.priority:
            cause = f"'{name}' cannot follow '{bracket.operators[-1][0]}' without brackets or a full stop"
            raise self.source.syntax_error(cause, start)
        bracket.operators.append((name, operator, True))


def _describe(token: str) -> str:
    return f"'{token}'" if token else "the end of the text"
