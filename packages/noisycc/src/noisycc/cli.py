"""The `noisycc` command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import noisycc
from combicore.console import JsonFlag, Seed, make_app, print_json, progress
from combicore.errors import InputError
from combicore.files import check_outputs

if TYPE_CHECKING:
    from noisycc.session import Session
    from noisycc.task import Options

app = make_app("noisycc", "Cluster items with as few questions as possible to a costly, unreliable judge.")
INTERRUPTED_STATUS = 130


class Goal(StrEnum):
    cost = "cost"
    entities = "entities"


Output = Annotated[Path | None, Option("--output", "-o", help="The CSV file to write.")]


@app.command()
def cluster(
    pairs: Annotated[Path, Argument(help="CSV with two ids and a similarity or vote a row.")],
    output: Output = None,
    columns: Annotated[
        str, Option(help="Names of the two ids, the value and perhaps the worker: a,b,vote")
    ] = "",
    objective: Annotated[Goal, Option(help="Agree with the votes, or correct for their errors.")] = Goal.cost,
    exact: Annotated[bool, Option("--exact", help="Prove the optimum of a small input.")] = False,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Cluster pairs that are already judged. Repeated rows are votes."""
    from combicore.tables import write_table

    check_outputs([output], inputs=[pairs])
    found = noisycc.cluster_file(pairs, _names(columns), objective.value, exact, seed)
    if output:
        write_table(
            output, ["id", "cluster"], ((name, k) for k, names in enumerate(found.clusters) for name in names)
        )
    if as_json:
        print_json(found._asdict())
        return
    for names in [] if output else found.clusters:
        print(", ".join(name if name.isprintable() and "," not in name else repr(name) for name in names))
    print(
        f"{len(found.clusters):,} clusters, cost {found.cost:,g}{' (optimal)' * found.optimal}",
        file=sys.stderr,
    )


@app.command()
def dedupe(
    records: Annotated[Path, Argument(help="CSV with a header and a record a row.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Default: NAME.clusters.csv")] = None,
    judge: Annotated[str | None, Option(help="A command that speaks JSON lines. Default: ask you.")] = None,
    batch: Annotated[Path | None, Option(help="Write the next questions to this CSV file instead.")] = None,
    budget: Annotated[
        int | None, Option(min=0, help="The most queries in all. Default: 10 a record.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only report what the run would ask.")] = False,
    journal: Annotated[Path | None, Option(help="Keeps every answer. Default: NAME.journal")] = None,
    columns: Annotated[str, Option(help="The columns to compare and show: name,city")] = "",
    ignore: Annotated[str, Option(help="Columns to leave out of that.")] = "",
    id_column: Annotated[str | None, Option("--id", help="The column of ids. Default: id")] = None,
    source: Annotated[str | None, Option(help="A column; records that agree in it never merge.")] = None,
    must_link: Annotated[Path | None, Option(help="CSV with two ids a row that are the same.")] = None,
    cannot_link: Annotated[Path | None, Option(help="CSV with two ids a row that differ.")] = None,
    neighbours: Annotated[int, Option(help="Candidates for each record.")] = 20,
    max_repeats: Annotated[int | None, Option(help="The most times a pair is asked. Of you: once.")] = None,
    max_rounds: Annotated[
        int | None, Option(help="The most batches. Default: 100, or 10 with --batch.")
    ] = None,
    votes: Annotated[Path | None, Option(help="Also write every answer to this CSV file.")] = None,
    unique: Annotated[
        Path | None, Option(help="Also write one record of each cluster to this CSV file.")
    ] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Find duplicate records by asking a judge. Run it again to carry on, or after adding records."""
    if judge and batch:
        raise InputError("give --judge or --batch, not both")
    stem = records.name.removesuffix(".gz").removesuffix(".xz").removesuffix(".bz2")
    output = output or records.parent / f"{Path(stem).stem}.clusters.csv"
    journal = journal or records.parent / f"{Path(stem).stem}.journal"
    check_outputs(
        [] if dry_run else [output, journal, batch, votes, unique], inputs=[records, must_link, cannot_link]
    )
    job = noisycc.Deduplication(
        records,
        columns=_names(columns),
        ignore=_names(ignore),
        id_column=id_column,
        source=source,
        neighbours=neighbours,
    )
    options: Options = {
        "budget": budget,
        "seed": seed,
        "max_repeats": 1 if max_repeats is None and not (judge or batch) else max_repeats,
        "max_rounds": (10 if batch else 100) if max_rounds is None else max_rounds,
        "must_link": job.read_links(must_link) if must_link else None,
        "cannot_link": job.read_links(cannot_link) if cannot_link else None,
    }
    if dry_run:
        _report(job.estimate(**options)._asdict(), as_json)
        return
    with job.session(journal, **options) as session:
        waiting = noisycc.write_batch(session, job.records, batch) if batch else 0
        finished = not waiting and _ask_judge(session, judge, job.records)
        result = session.result()
    job.write(result, output)
    if votes:
        job.write_votes(result, votes)
    if unique:
        job.write_unique(result, unique)
    report = {"records": len(job.records), "clusters": len(result.clusters), "queries": result.queries}
    report |= {"rounds": result.rounds, "open_questions": waiting, "finished": finished}
    _report({**report, "output": str(output), "journal": str(journal)}, as_json)
    if not finished and not waiting:
        raise typer.Exit(INTERRUPTED_STATUS)


@app.command()
def tell(
    answers: Annotated[Path, Argument(help="A batch from `dedupe --batch`, with answers filled in.")],
    journal: Annotated[Path, Option(help="The journal of that run.")],
    as_json: JsonFlag = False,
) -> None:
    """Record the answers in a batch. Then run `dedupe` again for the next one."""
    _report({"recorded": noisycc.record_batch(journal, answers)}, as_json)


def _ask_judge(session: "Session", command: str | None, records: list[dict[str, str]]) -> bool:
    """Returns False if the user stopped the run."""
    try:
        if command is None:
            session.run(noisycc.TerminalJudge(records))
        else:
            with progress("Asking", session.task.budget) as advance:
                session.run(noisycc.CommandJudge(command, records), advance)
    except KeyboardInterrupt:
        print("\nStopped. Every answer is in the journal; the same command carries on.", file=sys.stderr)
        return False
    return True


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(report)
    else:
        print("\n".join(f"{name.replace('_', ' ')}: {value}" for name, value in report.items()))
