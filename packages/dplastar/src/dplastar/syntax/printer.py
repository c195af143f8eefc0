"""Terms as text, spaced and bracketed as ProbLog prints them."""

import re
from collections.abc import Container
from decimal import Decimal

from dplastar.syntax.operators import ARGUMENT_PRIORITY, INFIX, PREFIX
from dplastar.syntax.terms import CONS, NIL, NOT, String, Term, Value, Var, signature, split_list
from dplastar.syntax.tokens import in_quotes

_BARE_ATOM = re.compile(r"[^\W\d_A-Z]\w*|\$Var|\[\]|[-+*/\\^:.?@#&~;!]+")
_SPACED = {",": ", ", ";": "; ", ":-": " :- "}
_TOP_PRIORITY = 1200

_Piece = str | tuple[Value, int]
"""Finished text, or a term and the highest priority that it may have without brackets."""


def show(term: Value, quoted: Container[str] = ()) -> str:
    """The text of a term. Atoms in `quoted` get quotes even if they need none."""
    text: list[str] = []
    waiting: list[_Piece] = [(term, _TOP_PRIORITY)]
    if signature(term) == (NOT, 1) and isinstance(term, Term):
        waiting = [(term.args[0], PREFIX[NOT].right), NOT]
    while waiting:
        piece = waiting.pop()
        if isinstance(piece, str):
            text.append(piece)
        elif isinstance(piece[0], Term):
            waiting += _pieces(piece[0], piece[1], quoted)[::-1]
        else:
            text.append(_constant(piece[0], quoted))
    return "".join(text)


def _constant(term: Value, quoted: Container[str]) -> str:
    if isinstance(term, str):
        return (
            term
            if _BARE_ATOM.fullmatch(term) and (term not in quoted or term == NIL)
            else in_quotes(term, "'")
        )
    if isinstance(term, String):
        return in_quotes(term.text, '"')
    if isinstance(term, Var):
        return "_" if term.name.startswith("_#") else term.name
    # `str` refuses integers of more than 4,300 digits.
    return str(Decimal(term)) if isinstance(term, int) else repr(term)


def _pieces(term: Term, allowed: int, quoted: Container[str]) -> list[_Piece]:
    name, args = term.name, term.args
    if name == CONS and len(args) == 2:
        items, tail = split_list(term)
        rest: list[_Piece] = [] if tail == NIL else [" | ", (tail, ARGUMENT_PRIORITY)]
        return ["[", *_separated(items, ", "), *rest, "]"]
    pieces: list[_Piece]
    if len(args) == 2 and name in INFIX:
        operator = INFIX[name]
        spaced = f" {name} " if name.isalpha() else _SPACED.get(name, name)
        pieces = [(args[0], operator.left), spaced, (args[1], operator.right)]
        if name == ";" and signature(args[0]) == (",", 2):
            pieces[0] = (args[0], ARGUMENT_PRIORITY)
        if name == "," and signature(args[0]) == (";", 2):
            pieces[0] = (args[0], 0)
        if name in (";", "|", "&") and allowed == ARGUMENT_PRIORITY:
            return pieces
    elif (
        len(args) == 1 and name in PREFIX and not name.endswith(NOT) and not isinstance(args[0], int | float)
    ):
        operator = PREFIX[name]
        pieces = [name, (args[0], operator.right)]
    else:
        return [_constant(name, quoted), "(", *_separated(list(args), ","), ")"]
    return ["(", *pieces, ")"] if operator.priority > allowed else pieces


def _separated(items: list[Value], separator: str) -> list[_Piece]:
    pieces: list[_Piece] = [separator] * (2 * len(items) - 1)
    pieces[::2] = [(item, ARGUMENT_PRIORITY) for item in items]
    return pieces
