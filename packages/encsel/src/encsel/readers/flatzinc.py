"""FlatZinc's items: declarations, constraints and the goal.

Each item is matched by one regular expression, which is several times faster in Python than reading it
token by token. Of the annotations only `output_var` and `output_array` matter.
"""

import re
from collections.abc import Sequence

from combicore.csp.constraints import Member
from combicore.csp.domain import BOOLEAN, Domain
from combicore.csp.model import Model, Objective, Output
from combicore.deadline import Deadline
from combicore.errors import InputError, UnsupportedError
from combicore.files import StrPath
from encsel.readers.flatzinc_builtins import BUILTINS
from encsel.readers.flatzinc_values import NO_FLOATS, Scope, split_arguments
from encsel.readers.statements import excerpt, read_statements
from encsel.readers.unbounded import UNBOUNDED, infer_bounds

_COMMENT_OR_STRING = re.compile(r'%.*|"(?:[^"\\\n]++|\\.)*+"?')
# Annotations end at the next keyword of an item, so that a lost semicolon cannot hide that item.
_ANNOTATIONS = r"((?:::(?:[^=\w]++|(?!(?:constraint|var|solve|array|minimize|maximize|satisfy)\b)\w++)*+)?)"
_CONSTRAINT = re.compile(rf"constraint\s++(\w++)\s*+\(([^()]*+)\)\s*+{_ANNOTATIONS}")
_DECLARATION = re.compile(
    r"(?:array\s*+\[\s*+1\s*+\.\.\s*+(\d{1,18})\s*+\]\s*+of\b\s*+)?(var\b\s*+)?([^:]++):"
    rf"\s*+([A-Za-z_]\w*+)\s*+{_ANNOTATIONS}(?:=(.*))?",
    re.DOTALL,
)
_SOLVE = re.compile(rf"solve\b\s*+{_ANNOTATIONS}(?:satisfy|(minimize|maximize)\b\s*+(\S++))\s*+")
_PREDICATE = re.compile(r"predicate\s++\w++\s*+\([^()]*+\)\s*+")
_IS_OUTPUT = re.compile(r"::\s*+output_(?:var\b|array\s*+\(\s*+\[([^]]*+)\])")


def read_flatzinc(text: str, path: StrPath, deadline: Deadline, shows_unmarked: bool = True) -> Model:
    """`shows_unmarked` names all variables if the file marks none for output."""
    reader = _FlatZincReader()
    read_statements(_COMMENT_OR_STRING.sub("", text), path, deadline, reader.read)
    if not reader.has_goal:
        raise InputError(
            "there is no solve item; is the file cut short?", path, text.rstrip().count("\n") + 1
        )
    for variable in infer_bounds(reader.model, reader.unbounded, deadline) if reader.unbounded else ():
        name = reader.unbounded[variable]
        line = (
            text.count("\n", 0, match.end()) + 1
            if (match := re.search(rf"int\s*:\s*{name}\b", text))
            else None
        )
        raise UnsupportedError(
            f"{name} is an unbounded integer, which is not supported; give it a range", path, line
        )
    if shows_unmarked and not reader.model.outputs:
        reader.model.outputs = reader.unmarked_variables
    return reader.model


class _FlatZincReader:
    def __init__(self) -> None:
        self.model = Model()
        self.has_goal = False
        self.unmarked_variables: dict[str, Output] = {}
        self.unbounded: dict[int, str] = {}
        self._scope = Scope(self.model)
        self._domains: dict[str, Domain | None] = {"bool": BOOLEAN, "int": None}

    def read(self, item: str) -> None:
        if self.has_goal:
            raise InputError(f"the solve item must come last, but {excerpt(item)} follows it")
        if match := _CONSTRAINT.fullmatch(item):
            self._read_constraint(match[1], split_arguments(match[2]))
        elif match := _SOLVE.fullmatch(item):
            self.has_goal = True
            if match[2]:
                self.model.objective = Objective(
                    {self._scope.variable(match[3]): 1}, 0, match[2] == "maximize"
                )
        elif match := _DECLARATION.fullmatch(item):
            self._read_declaration(*match.groups())
        elif not _PREDICATE.fullmatch(item):
            raise InputError(f"expected one declaration, constraint or solve item, not {excerpt(item)}")

    def _read_constraint(self, name: str, texts: list[str]) -> None:
        builtin = BUILTINS.get((name, len(texts)))
        if builtin is None:
            if counts := [str(count) for known, count in BUILTINS if known == name]:
                raise InputError(f"{name} takes {' or '.join(counts)} arguments, not {len(texts)}")
            if "float" in name:
                raise UnsupportedError(f"{NO_FLOATS}, and {name} needs them")
            raise UnsupportedError(
                f"the constraint {name} is not supported; only standard Boolean and integer builtins are"
            )
        arguments = [read(self._scope, text) for read, text in zip(builtin.types, texts, strict=True)]
        self.model.constraints.append(builtin.build(self.model, *arguments))

    def _read_declaration(
        self, length: str | None, var: str | None, kind: str, name: str, annotations: str, value: str | None
    ) -> None:
        kind = kind.strip()
        if kind.startswith("set"):
            if var:
                raise UnsupportedError(f"{name} is a set variable; solve it with minizinc --solver encsel")
            if value and not length:  # arrays of sets serve only annotations and set variables
                self._scope.bind(name, self._scope.integer_set(value))
            return
        domain = self._domain(kind)
        if value is None and (length or not var):
            raise InputError(f"{name} needs a value")
        variables = self._declare(name, domain) if value is None else self._assign(length, domain, value)
        self._scope.bind(name, variables)
        if "output_" in annotations and (mark := _IS_OUTPUT.search(annotations)):
            index_sets = tuple(map(self._scope.integer_set, split_arguments(mark[1]))) if mark[1] else ()
            self.model.outputs[name] = Output(variables, kind == "bool", index_sets)
        elif var and not length and not self.model.outputs:
            self.unmarked_variables[name] = Output(variables, kind == "bool")

    def _domain(self, kind: str) -> Domain | None:
        if kind not in self._domains:
            if kind == "float":
                raise UnsupportedError(NO_FLOATS)
            self._domains[kind] = self._scope.integer_set(kind)
        return self._domains[kind]

    def _declare(self, name: str, domain: Domain | None) -> int:
        if domain is None:
            self.unbounded[len(self.model.domains)] = name
        return self.model.declare(domain or UNBOUNDED)

    def _assign(self, length: str | None, domain: Domain | None, value: str) -> int | Sequence[int]:
        """The variable or the array that `value` names, held to `domain`."""
        variables = self._scope.variables(value) if length else [self._scope.variable(value)]
        if length and int(length) != len(variables):
            raise InputError(f"the array is declared with {length} elements, but has {len(variables)}")
        if domain is not None:
            domains = self.model.domains
            self.model.constraints += [Member(v, domain) for v in variables if domains[v] is not domain]
        return variables if length else variables[0]
