"""What a section is told about the run it is part of."""

import hashlib
import json
import os
import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from benchkit.timing import Timing


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    processor = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")
    return f"{processor or platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


@dataclass(frozen=True)
class Setting:
    quick: bool
    """Whether all sections of the package together must end within two minutes."""
    output: Path
    """The folder for generated inputs and further plots."""

    def data(self, name: str, origin: str) -> Path | None:
        """A file or folder under COMBI_DATA. If it is missing, says where it comes from and returns None."""
        folder = os.environ.get("COMBI_DATA")
        if folder and (Path(folder) / name).exists():
            return Path(folder).resolve() / name
        print(f"Running without $COMBI_DATA/{name}, which comes from {origin}.", file=sys.stderr)
        return None

    def remembered(self, distribution: str, case: str, run: Callable[[], Timing]) -> Timing:
        """A peer's slow timing, kept for this machine and version of the peer. Its result must be JSON."""
        key = f"{describe_machine()} {distribution} {version(distribution)} {case}"
        path = self.output / "peers" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(run()))
        return Timing(*json.loads(path.read_text()))
