"""The `satclr` command."""

from combicore.console import make_app
from satclr.commands.evaluating import evaluate
from satclr.commands.exploring import decode, embed, neighbours, plot
from satclr.commands.formulas import augment, generate
from satclr.commands.predicting import fit, predict
from satclr.commands.pretraining import pretrain

app = make_app("satclr", "Learn representations of SAT formulas without labels, and put them to use.")
for command in (pretrain, embed, fit, predict, decode, neighbours, plot, evaluate, generate, augment):
    app.command()(command)
