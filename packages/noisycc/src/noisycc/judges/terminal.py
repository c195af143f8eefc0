"""A person at the terminal as the judge."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from combicore.arrays import Int64s
from noisycc.items import as_items
from noisycc.judges.answers import WORDS, Deliver, Judge, check_answers


class TerminalJudge(Judge):
    """Shows two items side by side on standard error and reads y, n or u. Quitting acts like Ctrl-C."""

    def __init__(self, items: Sequence[Any]) -> None:
        self._items, self._console = as_items(items), Console(stderr=True)

    def answer(self, pairs: Int64s, deliver: Deliver) -> None:
        for row, (first, second) in enumerate(pairs.tolist()):
            self._console.print(_side_by_side(self._items[first], self._items[second]))
            deliver(slice(row, row + 1), check_answers(self._read_answer(), 1))

    def _read_answer(self) -> float:
        while True:
            try:
                word = self._console.input("The same? y(es), n(o), u(nsure) or q(uit): ").strip().lower()
            except EOFError:
                word = "q"
            if word in ("q", "quit"):
                raise KeyboardInterrupt
            if word in WORDS:
                return WORDS[word]


def _side_by_side(first: Any, second: Any) -> Table:
    left, right = (item if isinstance(item, Mapping) else {"": item} for item in (first, second))
    table = Table(Column(style="dim"), Column(overflow="fold"), Column(overflow="fold"), show_header=False)
    for name in {**left, **right}:
        values = [str(item.get(name, "")) for item in (left, right)]
        if any(values):
            table.add_row(*map(_as_text, (name, *values)), style="bold" if values[0] != values[1] else "")
    return table


def _as_text(value: object) -> Text:
    """Neither markup nor escape codes in a record may reach the terminal."""
    return Text("".join(character if character.isprintable() else " " for character in str(value)))
