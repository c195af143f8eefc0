"""`python -m encsel`."""

from encsel.cli import app

app(prog_name="encsel")
