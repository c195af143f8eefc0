"""The errors of a program, named as ProbLog names them."""

from combicore.errors import CombiError


class ProgramError(CombiError):
    """The base of the errors that a program causes."""


class ParseError(ProgramError):
    """The text is not ProbLog. The message shows the spot."""


class GroundingError(ProgramError):
    """A clause or a query has a form that has no meaning."""


class AccessError(GroundingError):
    """A clause redefines a builtin."""


class UnknownClause(GroundingError):
    """A predicate is called but never defined."""


class NegativeCycle(GroundingError):
    """A goal depends on its own negation."""


class IndirectCallCycleError(GroundingError):
    """A goal depends on a `findall`, `all` or `subquery` over itself."""


class NonGroundQuery(GroundingError):
    """An uncertain answer still holds variables."""


class NonGroundProbabilisticClause(GroundingError):
    """A probabilistic clause is used with a variable unbound."""


class CallModeError(GroundingError):
    """A builtin got arguments that it cannot work with."""


class OccursCheck(GroundingError):
    """A unification would build an infinite term."""


class EvaluationError(GroundingError):
    """An arithmetic expression has no value."""

    @property
    def kind(self) -> str:
        return "ArithmeticError"  # as a class name, it would hide Python's


class UserError(GroundingError):
    """The program called `error/N`."""


class InvalidValue(ProgramError):
    """A probability lies outside 0 to 1, or those of a disjunction add up to more than 1."""


class InconsistentEvidenceError(ProgramError):
    """The evidence has probability 0."""
