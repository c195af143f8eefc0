"""What all our commands share: `--version`, `--json`, one-line errors and progress bars."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from combicore.errors import CombiError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed repeats a run.")]

BAD_INPUT_STATUS = 2
_MAX_PRINTED_DIGITS = 100_000  # Python's default is less than a product of two large numbers has


def make_app(package: str, summary: str) -> typer.Typer:
    """The command line of a package, to which it adds its commands."""
    # Plain help, because importing Rich's renderer would double the time `--help` takes.
    app = typer.Typer(
        name=package,
        help=summary,
        cls=_ReportingGroup,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )

    def show_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(package, version(package))
            raise typer.Exit

    option = typer.Option(
        "--version", callback=show_version, is_eager=True, help="Show the version and exit."
    )

    @app.callback()
    def accept_version(version: Annotated[bool, option] = False) -> None:
        pass

    return app


class _ReportingGroup(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        as_json = "--json" in ctx.args
        sys.set_int_max_str_digits(_MAX_PRINTED_DIGITS)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()  # so that a full disk shows here
            return result
        except CombiError as error:
            _fail(error.kind, str(error), as_json)
        except MemoryError:
            _fail("LimitError", "this job needs more memory than is available", as_json)
        except BrokenPipeError:
            raise  # Typer ends quietly
        except OSError as error:
            _fail("FileError", str(error), as_json)
        except typer.TyperException as error:
            if as_json:
                _fail("UsageError", error.format_message(), as_json)
            raise


def _fail(kind: str, message: str, as_json: bool) -> NoReturn:
    # A message may quote a file, whose escape codes must not reach the terminal.
    shown = "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in message)
    print(f"Error: {shown}", file=sys.stderr)
    try:
        if as_json:
            print_json({"error": {"kind": kind, "message": message}})
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again as it exits
    raise typer.Exit(BAD_INPUT_STATUS)


def print_json(report: Mapping[str, Any]) -> None:
    """Print one JSON object. NumPy values become plain ones; NaN, which JSON lacks, is an error."""
    print(json.dumps(report, allow_nan=False, default=lambda value: value.tolist()))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print rows under a header. Cells are plain text, never Rich markup."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(name), overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    Console().print(table)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far and shows it, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda done: bar.update(task, completed=done)
