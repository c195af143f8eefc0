"""Run a package's benchmark: python -m benchkit PACKAGE [SECTION...]"""

import argparse
import importlib
import os
import sys
from pathlib import Path

from benchkit.report import table, write_report
from benchkit.setting import Setting

ROOT = Path(__file__).resolve().parents[2]
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package")
    parser.add_argument("sections", nargs="*")
    options = parser.parse_args()
    package = options.package
    folder = (
        ROOT / "tools" / "benchmarks"
        if package == "combicore"
        else ROOT / "packages" / package / "benchmarks"
    )
    available = sorted(path.stem.removeprefix("bench_") for path in folder.glob("bench_*.py"))
    if not available or not set(options.sections) <= set(available):
        parser.error(f"the sections of {package} are: {', '.join(available) or 'none'}")

    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))  # before a section imports NumPy or torch
    sys.path.insert(0, str(folder))
    quick = os.environ.get("QUICK", "") not in ("", "0")
    setting = Setting(quick, ROOT / "build" / "bench" / (f"{package}-quick" if quick else package))
    setting.output.mkdir(parents=True, exist_ok=True)
    for name in options.sections or available:
        print(f"\n## {name}\n", flush=True)
        rows = list(importlib.import_module(f"bench_{name}").rows(setting))
        print(table(rows), flush=True)
        write_report(setting.output, {name: rows})
    print(f"\nThe table, its JSON and a plot are in {setting.output.relative_to(ROOT)}")


main()
