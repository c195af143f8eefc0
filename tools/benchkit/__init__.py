"""The benchmark harness that every package uses.

A section is a file `benchmarks/bench_<section>.py` with a function `rows(setting)` that yields `Row`s.
`python -m benchkit PACKAGE [SECTION...]` runs sections on one thread and writes a table, a JSON file and
a plot to `build/bench/PACKAGE/`.
"""

from benchkit.rows import Row, race
from benchkit.setting import Setting
from benchkit.timing import Timing, time_call, time_command

__all__ = ["Row", "Setting", "Timing", "race", "time_call", "time_command"]
