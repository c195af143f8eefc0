"""The `dplastar` command. Imports wait inside the commands, so that `--help` is quick."""

import sys
from contextlib import AbstractContextManager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from combicore.console import JsonFlag, make_app, print_json
from dplastar.heuristics import HeuristicName
from dplastar.limits import Limits
from dplastar.train_cli import train

if TYPE_CHECKING:
    from dplastar.program import Program
    from dplastar.results import ProofTree

app = make_app(
    "dplastar", "Run and train neural probabilistic logic programs, exactly or by A* proof search."
)
app.add_typer(train, name="train")

ProgramFile = Annotated[Path, typer.Argument(metavar="PROGRAM.pl", show_default=False)]
Goals = Annotated[
    list[str] | None, typer.Option("--query", "-q", help="Ask this in place of the program's queries.")
]
Seconds = Annotated[float | None, typer.Option("--time-limit", help="Search for at most this many seconds.")]
Ranking = Annotated[HeuristicName, typer.Option(help="How the search ranks partial proofs.")]
Depth = Annotated[int, typer.Option("--max-depth", min=1, help="Limit on nested calls.")]
Steps = Annotated[int, typer.Option("--max-steps", min=1, help="Limit on the steps of grounding.")]
Memory = Annotated[
    int, typer.Option("--max-memory", min=1, help="Limit in MB, for grounding and for compiling.")
]
CompileSteps = Annotated[
    int, typer.Option("--max-compile-steps", min=1, help="Limit on compiling a circuit.")
]
SearchSteps = Annotated[
    int, typer.Option("--max-search-steps", min=1, help="Limit on a search that has no time limit.")
]


def _load(path: Path, limits: Limits) -> "Program":
    from dplastar.program import Program

    return Program(path, limits=limits)


def _program_output(as_json: bool) -> AbstractContextManager[Any]:
    """What the program itself writes must not end up in the JSON."""
    return redirect_stdout(sys.stderr if as_json else sys.stdout)


@app.command()
def query(
    program: ProgramFile,
    goals: Goals = None,
    top_k: Annotated[int | None, typer.Option(min=1, help="Search for this many best proofs.")] = None,
    seconds: Seconds = None,
    gap: Annotated[float | None, typer.Option(help="Search until the bounds are this close.")] = None,
    heuristic: Ranking = HeuristicName.UNIFORM_COST,
    exact: Annotated[bool, typer.Option("--exact", help="Fail rather than fall back on bounds.")] = False,
    depth: Depth = Limits.depth,
    steps: Steps = Limits.steps,
    memory: Memory = Limits.memory_mb,
    compile_steps: CompileSteps = Limits.compile_steps,
    search_steps: SearchSteps = Limits.search_steps,
    as_json: JsonFlag = False,
) -> None:
    """Print the probability of each query: exact if that fits the limits, otherwise as [lower, upper]."""
    loaded = _load(program, Limits(depth, steps, memory, compile_steps, search_steps))
    with _program_output(as_json):
        answers = loaded.query(
            goals, top_k=top_k, seconds=seconds, gap=gap, heuristic=heuristic.value, exact=exact
        )
    if not answers:
        print("Nothing is asked. Add query(GOAL). to the program, or give -q GOAL.", file=sys.stderr)
    for note in dict.fromkeys(answer.note for answer in answers if answer.note):
        print(f"Showing bounds: {note}", file=sys.stderr)
    if as_json:
        fields = "query", "probability", "lower", "upper", "exact", "note"
        print_json({"answers": [{name: getattr(answer, name) for name in fields} for answer in answers]})
        return
    width = max((len(answer.query) for answer in answers), default=0)
    sys.stdout.writelines(f"{answer.query:>{width}}:\t{answer.value_text():<10}\n" for answer in answers)


def _tree_rows(tree: "ProofTree") -> list[dict[str, Any]]:
    return [
        {"depth": depth, "goal": node.goal, "probability": node.probability} for depth, node in tree.walk()
    ]


@app.command()
def explain(
    program: ProgramFile,
    goals: Goals = None,
    top_k: Annotated[int, typer.Option(min=1, help="How many proofs to show for each query.")] = 3,
    seconds: Seconds = None,
    heuristic: Ranking = HeuristicName.UNIFORM_COST,
    depth: Depth = Limits.depth,
    steps: Steps = Limits.steps,
    memory: Memory = Limits.memory_mb,
    search_steps: SearchSteps = Limits.search_steps,
    as_json: JsonFlag = False,
) -> None:
    """Show the best proofs of each query as trees."""
    loaded = _load(program, Limits(depth, steps, memory, search_steps=search_steps))
    with _program_output(as_json):
        proofs = loaded.explain(goals, top_k=top_k, seconds=seconds, heuristic=heuristic.value)
    if as_json:
        rows = [{"query": p.query, "probability": p.probability, "tree": _tree_rows(p.tree)} for p in proofs]
        print_json({"proofs": rows})
        return
    shown = [
        f"Proof of {proof.query}, with probability {proof.probability:.8g}:\n{proof.tree}" for proof in proofs
    ]
    print("\n\n".join(shown) or "No query has a proof.")


@app.command()
def mpe(
    program: ProgramFile,
    goals: Goals = None,
    depth: Depth = Limits.depth,
    steps: Steps = Limits.steps,
    memory: Memory = Limits.memory_mb,
    compile_steps: CompileSteps = Limits.compile_steps,
    as_json: JsonFlag = False,
) -> None:
    """Print the most probable explanation: the likeliest world in which the evidence holds."""
    with _program_output(as_json):
        world = _load(program, Limits(depth, steps, memory, compile_steps)).most_probable(goals)
    if as_json:
        print_json(asdict(world))
        return
    for fact, truth in (world.facts | world.queries).items():
        print(fact if truth else f"\\+{fact}")
    print(f"% Probability: {world.probability:.8g}")


@app.command()
def sample(
    program: ProgramFile,
    count: Annotated[int, typer.Option("--count", "-n", min=0, help="How many worlds to draw.")] = 1,
    goals: Goals = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The same seed repeats a run.")] = None,
    depth: Depth = Limits.depth,
    steps: Steps = Limits.steps,
    memory: Memory = Limits.memory_mb,
    compile_steps: CompileSteps = Limits.compile_steps,
    as_json: JsonFlag = False,
) -> None:
    """Draw worlds given the evidence, and print the answers that are true in each."""
    with _program_output(as_json):
        worlds = _load(program, Limits(depth, steps, memory, compile_steps)).sample(count, goals, seed=seed)
    true = [[answer for answer, truth in world.items() if truth] for world in worlds]
    if as_json:
        print_json({"samples": true})
    else:
        print(
            "----------------\n".join("".join(f"{answer}.\n" for answer in world) for world in true), end=""
        )
