"""OPB, the format of the pseudo-Boolean competitions: sums of literals and of their products."""

import re
from itertools import starmap

from combicore.csp.constraints import Clause, Linear, Reified, variable_of
from combicore.csp.domain import BOOLEAN
from combicore.csp.model import Model, Objective, Output
from combicore.deadline import Deadline
from combicore.errors import InputError, LimitError, UnsupportedError
from combicore.files import StrPath
from encsel.readers.statements import decimal, excerpt, read_statements

MAX_UNUSED_VARIABLES = 10**6

_COMMENT = re.compile(r"(^|;)[^\S\n]*+\*.*", re.MULTILINE)
_HEADER = re.compile(r"\s*+\*\s*+#variable=\s*(\d+)\s+#constraint=\s*(\d+)")
_OBJECTIVE = re.compile(r"(min|max)\s*:(.*)", re.DOTALL | re.IGNORECASE)
_CONSTRAINT = re.compile(r"([^<>=!]*+)([<>]=?|==?|!=)\s*+([-+]?)\s*+(\d++)\s*+")
_TERM = re.compile(r"(?:([-+])\s*+)?(\d++)\s*+\*?\s*+(~?)([A-Za-z_]\w*+)((?:[\s*]*+~?[A-Za-z_]\w*+)*+)|(\S+)")
_LITERAL = re.compile(r"(~?)([A-Za-z_]\w*)")
_NUMBERED_NAME = re.compile(r"x\d+")


def read_opb(text: str, path: StrPath, deadline: Deadline) -> Model:
    reader = _OpbReader()
    read_statements(_COMMENT.sub(r"\1", text), path, deadline, reader.read)
    model = reader.model
    if header := _HEADER.match(text):
        _apply_header(reader, decimal(header[1]), decimal(header[2]), path, deadline)
    elif not model.constraints and model.objective is None:
        raise InputError("the file has no constraints and no objective", path, 1)
    model.outputs = dict(sorted(model.outputs.items(), key=lambda item: (len(item[0]), item[0])))
    return model


def _apply_header(
    reader: "_OpbReader", variables: int, promised: int, path: StrPath, deadline: Deadline
) -> None:
    """Notice a file that was cut short, and declare the variables that no statement uses."""
    if (found := len(reader.model.constraints) - len(reader.products)) < promised:
        raise InputError(f"the header promises {promised} constraints, but the file has {found}", path, 1)
    if variables > len(reader.indices) + MAX_UNUSED_VARIABLES:
        raise LimitError(f"the header declares more than {MAX_UNUSED_VARIABLES:,} unused variables", path, 1)
    if len(reader.indices) < variables and all(map(_NUMBERED_NAME.fullmatch, reader.indices)):
        for number in deadline.watch(range(1, variables + 1)):
            reader.variable(f"x{number}")


class _OpbReader:
    def __init__(self) -> None:
        self.model = Model()
        self.indices: dict[str, int] = {}
        self.products: dict[frozenset[int], int] = {}

    def variable(self, name: str) -> int:
        if name not in self.indices:
            index = self.indices[name] = self.model.declare(BOOLEAN)
            self.model.outputs[name] = Output(index)
        return self.indices[name]

    def read(self, statement: str) -> None:
        if statement.startswith(("soft", "[")):
            raise UnsupportedError("soft constraints (WBO) are not supported")
        if objective := _OBJECTIVE.fullmatch(statement):
            if self.model.objective is not None:
                raise InputError("this is a second objective")
            self.model.objective = Objective(*self._sum(objective[2]), objective[1].lower() == "max")
        elif constraint := _CONSTRAINT.fullmatch(statement):
            left, comparison, sign, digits = constraint.groups()
            terms, constant = self._sum(left)
            comparison, bound = "==" if comparison == "=" else comparison, decimal(sign + digits) - constant
            self.model.constraints.append(Linear.comparing([*terms.values()], [*terms], comparison, bound))
        else:
            raise InputError(f"expected terms, >= or =, an integer and a semicolon, not {excerpt(statement)}")

    def _sum(self, text: str) -> tuple[dict[int, int], int]:
        """The coefficient of each variable, and the constant that negated literals leave."""
        terms: dict[int, int] = {}
        constant = 0
        for sign, digits, negation, name, factors, stray in _TERM.findall(text):
            if stray:
                raise InputError(f"expected an integer and a variable, such as +3 x1, at {excerpt(stray)}")
            coefficient, literal = decimal(sign + digits), self._literal(negation, name)
            if factors:
                literal = self._product([literal, *starmap(self._literal, _LITERAL.findall(factors))])
            if literal < 0:
                constant, coefficient = constant + coefficient, -coefficient
            variable = variable_of(literal)
            terms[variable] = terms.get(variable, 0) + coefficient
        return terms, constant

    def _literal(self, negation: str, name: str) -> int:
        return ~self.variable(name) if negation else self.variable(name)

    def _product(self, literals: list[int]) -> int:
        """A variable for a conjunction, shared by all terms that have it."""
        if (key := frozenset(literals)) not in self.products:
            product = self.products[key] = self.model.declare(BOOLEAN)
            self.model.constraints.append(Reified(~product, Clause([~literal for literal in literals])))
        return self.products[key]
