"""`python -m satclr`, which is how `torchrun` starts the command."""

from satclr.cli import app

app()
