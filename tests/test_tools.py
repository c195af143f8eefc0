import json
import sys
import time
from importlib.metadata import version

import pytest

from benchkit import Row, Timing, race, time_call, time_command
from benchkit.report import write_report
from release import package_of


def test_timings_return_results_and_end_at_their_limit():
    assert time_call(lambda: 6 * 7).result == 42
    assert time_call(lambda: time.sleep(60), timeout=0.1).timed_out
    assert time_command([sys.executable, "-c", "print(42)"], repeats=1).result == "42\n"
    assert time_command([sys.executable, "-c", "input"], timeout=0).timed_out
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        time_call(lambda: 1 / 0)


def test_a_race_needs_the_same_answer():
    assert race("case", Timing(1, 0, "a"), "peer", Timing(4, 0, "a"), str.__eq__).ratio == 4
    with pytest.raises(AssertionError, match="differs"):
        race("case", Timing(1, 0, "a"), "peer", Timing(4, 0, "b"), str.__eq__)


def test_report_keeps_earlier_sections_and_lost_rows(tmp_path):
    write_report(tmp_path, {"first": [Row("slow", "s", 2.0, "peer", 1.0)]})
    write_report(tmp_path, {"second": [Row("alone", "s", 1.0)]})
    assert list(json.loads((tmp_path / "results.json").read_text())["sections"]) == ["first", "second"]
    assert "| slow | s | 2 | peer | 1 | 0.50x |" in (tmp_path / "results.md").read_text()


def test_release_tag_must_match_the_version():
    assert package_of(f"noisycc-v{version('noisycc')}") == "noisycc"
    for tag in ("noisycc-v99.0.0", "nothing-v0.1.0", "v0.1.0"):
        with pytest.raises(SystemExit):
            package_of(tag)
