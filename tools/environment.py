"""Fill .venv with what a make target needs, and do nothing when it is already there.

Runs before anything is installed, so it uses the standard library alone.
"""

import argparse
import hashlib
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("Python 3.11 or later is needed. Name one with: make PYTHON=python3.11 ...")

import tomllib

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
CONSTRAINTS = ROOT / "tools" / "constraints.txt"


def package_folder(name: str) -> Path:
    folder = ROOT / ("shared" if name == "combicore" else "packages") / name
    if not folder.is_dir():
        sys.exit(f"There is no package named {name}.")
    return folder


def install(arguments: list[str], sources: list[Path]) -> None:
    """Run pip, unless it already ran with these arguments and these versions of `sources`."""
    request = " ".join(arguments + [source.read_text() for source in [*sources, CONSTRAINTS]])
    stamp = VENV / "installed" / hashlib.sha256(request.encode()).hexdigest()
    if stamp.exists():
        return
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    print("pip install", *arguments, flush=True)
    pip = [str(VENV / "bin" / "python"), "-m", "pip", "install", "--quiet", "--constraint", str(CONSTRAINTS)]
    if status := subprocess.call(pip + arguments, cwd=ROOT):
        sys.exit(status)
    stamp.parent.mkdir(exist_ok=True)
    stamp.touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*")
    parser.add_argument("--tools", nargs="+", default=[], choices=["dev", "bench"])
    parser.add_argument("--extra", help="installed for each package that declares it")
    parser.add_argument("--all-extras", action="store_true")
    options = parser.parse_args()

    sources = [ROOT / "tools" / f"requirements-{tools}.txt" for tools in options.tools]
    arguments = [f"--requirement={source.relative_to(ROOT)}" for source in sources]
    bare_peers: list[Path] = []
    for name in dict.fromkeys(["combicore", *options.packages] if options.packages else []):
        folder = package_folder(name)
        sources.append(folder / "pyproject.toml")
        declared = tomllib.loads(sources[-1].read_text())["project"].get("optional-dependencies", {})
        extras = [
            e for e in declared if name in options.packages and (options.all_extras or e == options.extra)
        ]
        arguments.append(
            f"--editable=./{folder.relative_to(ROOT)}" + (f"[{','.join(extras)}]" if extras else "")
        )
        # Peers whose declared dependencies conflict with ours or are not needed.
        for extra, subfolder in (("test", "tests"), ("bench", "benchmarks")):
            if extra in extras:
                bare_peers += folder.glob(f"{subfolder}/requirements-no-deps.txt")
    install(arguments, sources)
    for peers in bare_peers:
        install(["--no-deps", f"--requirement={peers.relative_to(ROOT)}"], [peers])


if __name__ == "__main__":
    main()
