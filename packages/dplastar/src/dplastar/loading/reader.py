"""Gathering a program's clauses from its text, the files that it consults and the libraries that it uses."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, TypeVar

from combicore.errors import CombiError, FileError, LimitError, UnsupportedError
from combicore.files import read_text
from dplastar.errors import CallModeError
from dplastar.syntax.parser import read_clauses
from dplastar.syntax.printer import show
from dplastar.syntax.terms import (
    String,
    Term,
    Value,
    Var,
    arguments,
    compound,
    operands,
    signature,
    split_list,
)
from dplastar.syntax.tokens import Source

Error = TypeVar("Error", bound=CombiError)

LIBRARIES = ("aggregate", "apply", "collect", "cut", "lists", "scope")
MAX_PROGRAM_BYTES = 2**28
_MAX_ALIAS_ARITY = 1000


class Statement(NamedTuple):
    term: Value
    source: Source
    offset: int

    def error(self, kind: Callable[..., Error], cause: str) -> Error:
        return kind(cause, self.source.path, *self.source.position(self.offset))


@dataclass
class Listing:
    """Everything that a program consists of."""

    clauses: list[Statement] = field(default_factory=list)
    library: list[Statement] = field(default_factory=list)
    modules: list[tuple[list[Value], list[Statement]]] = field(default_factory=list)
    """The exports and clauses of each file that declares a module."""
    directives: list[Statement] = field(default_factory=list)
    """Goals to run once the program is loaded."""
    unknown_fails: bool = False
    quoted: set[str] = field(default_factory=set)


def read_source(path: Path) -> Source:
    return Source(read_text(path, MAX_PROGRAM_BYTES), path)


@cache
def library_statements(name: str) -> list[Statement]:
    text = (files("dplastar") / "library" / f"{name}.pl").read_text("utf-8")
    return list(_statements(Source(text, is_library=True)))


def _statements(source: Source) -> Iterator[Statement]:
    return (Statement(term, source, offset) for term, offset in read_clauses(source))


def read_program(source: Source, libraries: Iterable[str] = ()) -> Listing:
    reader = _Reader()
    for name in ("standard", *libraries):
        reader.add_library(name)
    reader.add_source(source)
    return reader.listing


class _Reader:
    def __init__(self) -> None:
        self.listing = Listing()
        self._loaded: set[str | Path | None] = set()

    def add_library(self, name: str) -> None:
        if name not in self._loaded:
            self._loaded.add(name)
            self._add(library_statements(name), self.listing.library)

    def add_source(self, source: Source) -> None:
        is_imported = None in self._loaded
        self._loaded |= {None, source.path and source.path.resolve()}
        statements, clauses = list(_statements(source)), self.listing.clauses
        match statements[0].term if statements and is_imported else None:
            case Term(name=":-", args=(Term(name="module", args=(_, exports)),)):
                clauses = []
                self.listing.modules.append((split_list(exports)[0], clauses))
        self._add(statements, clauses)
        self.listing.quoted |= source.always_quoted()

    def _add(self, statements: list[Statement], clauses: list[Statement]) -> None:
        for statement in statements:
            term = statement.term
            if type(term) is Term and term.name in (":-", "?-") and len(term.args) == 1:
                self._obey(statement._replace(term=term.args[0]))
            else:
                clauses.append(statement)

    def _obey(self, directive: Statement) -> None:
        goals = operands(directive.term, ",")
        if not all(signature(goal) in _LOADING for goal in goals):
            self.listing.directives.append(directive)
            return
        for goal in goals:
            name, args = signature(goal)[0], arguments(goal)
            if name == "unknown":
                self.listing.unknown_fails = args[0] == "fail"
            elif name != "module":
                for target in split_list(goal if name == "." else args[0])[0] or args[:1]:
                    self._import(target, directive)
            if name == "use_module" and len(args) == 2:
                self.listing.library += _aliases(split_list(args[1])[0], directive)

    def _import(self, target: Value, directive: Statement) -> None:
        if signature(target) == ("library", 1):
            name = show(arguments(target)[0])
            if name not in LIBRARIES:
                cause = f"library({name}) is not supported. The libraries are: {', '.join(LIBRARIES)}"
                raise directive.error(UnsupportedError, cause)
            self.add_library(name)
            return
        if not isinstance(target, str | String):
            raise directive.error(CallModeError, f"{show(target)} does not name a file")
        name = target.text if isinstance(target, String) else target
        if name.endswith(".py"):
            cause = f"Python modules ({name}) are not supported. Pass functions as `predicates` instead"
            raise directive.error(UnsupportedError, cause)
        folder = directive.source.path.parent if directive.source.path else Path()
        path = next(filter(os.path.isfile, (folder / name, folder / f"{name}.pl")), None)
        if path is None:
            raise directive.error(FileError, f"cannot find {folder / name!s:.200}, with or without .pl")
        if path.resolve() not in self._loaded:
            self.add_source(read_source(path))


_LOADING = {("consult", 1), ("use_module", 1), ("use_module", 2), ("module", 2), ("unknown", 1), (".", 2)}


def _aliases(imports: list[Value], directive: Statement) -> Iterator[Statement]:
    """A clause for each `name/arity as alias`."""
    for item in imports:
        match item:
            case Term(name="as", args=(Term(name="/", args=(str(name), int(arity))), str(alias))):
                if arity > _MAX_ALIAS_ARITY:
                    raise directive.error(
                        LimitError, f"an alias may have at most {_MAX_ALIAS_ARITY:,} arguments"
                    )
                args = [Var(f"A{position}") for position in range(arity)]
                yield directive._replace(term=Term(":-", compound(alias, args), compound(name, args)))
