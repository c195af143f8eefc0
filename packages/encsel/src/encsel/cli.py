"""The `encsel` command."""

from combicore.console import make_app
from encsel.commands.selecting import collect, evaluate, explain, train
from encsel.commands.solving import decode, encode, flatzinc, register, solve

app = make_app(
    "encsel", "Solve constraint problems through SAT, learning how to encode their linear constraints."
)
for command in (solve, encode, decode, explain, collect, train, evaluate, register, flatzinc):
    app.command()(command)
