"""Program text, and the tokens in it."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from dplastar.errors import ParseError
from dplastar.syntax.operators import INFIX, PREFIX

_SYMBOLS = sorted({*INFIX, *PREFIX, "!", "?"} - {",", "|"}, key=len, reverse=True)
_SHOWN_CHARACTERS = 60
TOKEN = re.compile(
    rf"""(?:\s+|%[^\n]*|/\*.*?\*/)*+
    (?: (?P<aggregate>[a-z]\w*<[A-Z]\w*>(?=\s*[,)]))
      | (?P<word>[^\W\d]\w*)
      | (?P<integer>0x[0-9a-fA-F]+|[0-9]++(?!\.[0-9]|[eE][-+]?[0-9]))
      | (?P<float>[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)
      | (?P<punctuation>[][(),|.])
      | (?P<symbol>(?!/\*)(?:{"|".join(re.escape(name) for name in _SYMBOLS if not name.isalpha())}))
      | (?P<quoted>'(?:[^'\\]|\\.|'')*+')
      | (?P<string>"(?:[^"\\]|\\.)*+")
      | (?P<end>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_BARE_WORD = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%[^\n]*|/\*.*?\*/|(\w+)""", re.DOTALL)


@dataclass
class Source:
    """A program's text and where it came from."""

    text: str
    path: Path | None = None
    is_library: bool = False
    quoted: set[str] = field(default_factory=set)
    """The atoms that the parser has found in quotes."""

    def always_quoted(self) -> set[str]:
        """The atoms that the text never writes bare. They are printed in quotes, as ProbLog does."""
        return self.quoted - set(_BARE_WORD.findall(self.text)) if self.quoted else set()

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, both from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def syntax_error(self, cause: str, offset: int) -> ParseError:
        line, column = self.position(offset)
        lead = self.text[max(offset - column + 1, offset - _SHOWN_CHARACTERS) : offset].expandtabs()
        rest = self.text[offset : offset + _SHOWN_CHARACTERS].partition("\n")[0]
        return ParseError(f"{cause}\n    {lead}{rest}\n    {' ' * len(lead)}^", self.path, line, column)


def unquoted(token: str) -> str:
    """The text of a quoted token. Escapes other than its own quote stay as written, as in ProbLog."""
    quote = token[0]
    return re.sub(
        rf"\\.|{quote * 2}",
        lambda pair: quote if pair[0][1] == quote else pair[0],
        token[1:-1],
        flags=re.DOTALL,
    )


def in_quotes(text: str, quote: str) -> str:
    """A token that no `text` can end early."""
    # Pairs stay. That leaves quotes, and a backslash that would escape one.
    escaped = re.sub(rf"(\\[^{quote}])|[\\{quote}]", lambda found: found[1] or f"\\{found[0]}", text)
    return f"{quote}{escaped}{quote}"


def read_integer(text: str) -> int:
    # `int` refuses more than 4,300 decimal digits.
    return int(text, 16) if text.startswith("0x") else int(Decimal(text))


def stray_cause(text: str, offset: int) -> str:
    if text[offset] in "'\"":
        return "this quote is never closed"
    if text.startswith("/*", offset):
        return "this comment is never closed"
    return f"unexpected character {text[offset]!r}"
