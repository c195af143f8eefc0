import subprocess
import sys

SOURCES = {
    "base/__init__.py": "from base.inner import inner",
    "base/constants.py": "STEP = 1",
    "base/inner.py": """
from combicore.jit import kernel
from .constants import STEP
@kernel
def inner(x):
    return x + STEP
""",
    "product/__init__.py": "",
    "product/unrelated.py": "",
    "product/outer.py": """
from combicore.jit import kernel
from base import inner
@kernel
def outer(x):
    return 10 * inner(x)
""",
}
PROGRAM = "from product.outer import outer; print(outer(1), bool(outer.stats.cache_hits))"


def test_cache_follows_imports_across_files_and_packages(tmp_path):
    def run():
        return subprocess.check_output([sys.executable, "-B", "-c", PROGRAM], cwd=tmp_path, text=True).strip()

    for name, source in SOURCES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    assert run() == "20 False"
    (tmp_path / "product/unrelated.py").write_text("EDITED = True")
    assert run() == "20 True"
    (tmp_path / "base/constants.py").write_text("STEP = 2")
    assert run() == "30 False"
    (tmp_path / "base/inner.py").write_text(SOURCES["base/inner.py"].replace("+", "-"))
    assert run() == "-10 False"
