"""How each thread of a run gets its configuration: by name, or from a selector."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from combicore.errors import InputError
from combicore.files import StrPath
from encsel.encodings.configuration import AUTO, BY_SIZE, Configuration
from encsel.selection.selector import Selector, shipped_selector
from encsel.translate.survey import Survey

AnySelector = Selector | StrPath | None
"""A selector, the path of one, or None for the shipped one."""

# Each is as unlike those before it as can be.
_RIVALS = (
    BY_SIZE,
    "tree_gmto",
    "ggpw",
    "mdd_rggt",
    "gmto_tree",
    "rggt_mdd",
    "ggt_gswc",
    "gswc_ggt",
    "ggtd_glpw",
)


class Policy(NamedTuple):
    named: Configuration | None = None
    selector: Selector | None = None

    @classmethod
    def of(cls, encoding: str = AUTO, selector: AnySelector = None) -> "Policy":
        if str(encoding).lower() != AUTO:
            if selector is not None:
                raise InputError("give an encoding or a selector, not both")
            return cls(Configuration.parse(encoding))
        if selector is None:
            return cls()
        selector = selector if isinstance(selector, Selector) else Selector.load(selector)
        selector.check_runnable()
        return cls(None, selector)

    def choose(self, survey: Survey, thread: int = 0) -> Configuration:
        leaders = self._leaders(survey, thread + 1)
        if thread < len(leaders):
            return leaders[thread]
        rivals = [Configuration.parse(name, is_binding=False) for name in _RIVALS]
        others = [rival for rival in rivals if str(rival) not in map(str, leaders)]
        return next(islice(cycle(others or rivals), thread - len(leaders), None))

    def _leaders(self, survey: Survey, count: int) -> Sequence[Configuration]:
        if self.named is not None or not any(survey.kinds):
            return [self.named or Configuration()]
        return (self.selector or shipped_selector()).choose(survey, count)
