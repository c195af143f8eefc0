"""The commands. Imports wait inside them, so that `--help` needs neither Numba nor torch."""
