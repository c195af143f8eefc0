"""Which package may import what, and what a command loads before it has work to do."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PRODUCTS = ["dplastar", "encsel", "noisycc", "satclr"]
FOLDERS = {"combicore": ROOT / "shared/combicore"} | {name: ROOT / "packages" / name for name in PRODUCTS}


def imported_by(package):
    names = set()
    for path in (FOLDERS[package] / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module.partition(".")[0])
    return names - {package} - sys.stdlib_module_names


@pytest.mark.parametrize("package", FOLDERS)
def test_products_stand_alone_and_only_two_use_torch(package):
    forbidden = {*PRODUCTS, *([] if package in ("dplastar", "satclr") else ["torch"])}
    assert not imported_by(package) & forbidden


@pytest.mark.parametrize("package", FOLDERS)
def test_every_import_is_declared(package):
    project = tomllib.loads((FOLDERS[package] / "pyproject.toml").read_text())["project"]
    extras = [
        extra for name, extra in project["optional-dependencies"].items() if name not in ("test", "bench")
    ]
    declared = {
        re.match(r"[\w-]+", each)[0] for group in (project["dependencies"], *extras) for each in group
    }
    providers = packages_distributions()
    names = {
        name: {each.lower().replace("_", "-") for each in providers.get(name, [name])}
        for name in imported_by(package)
    }
    assert not [name for name, distributions in names.items() if not distributions & declared]


@pytest.mark.parametrize("package", PRODUCTS)
def test_help_loads_nothing_heavy(package):
    program = f"""
import sys
from {package}.cli import app
app(["--help"], standalone_mode=False)
sys.exit(" ".join(sys.modules.keys() & {{"numba", "numpy", "scipy", "sklearn", "torch"}}) or None)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.returncode, run.stderr, "--version" in run.stdout) == (0, "", True)
