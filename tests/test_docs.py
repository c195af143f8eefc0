"""The Python examples in the docs run, and their links lead somewhere."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = [ROOT / "shared/combicore", *sorted((ROOT / "packages").iterdir())]
PAGES = [
    (folder, page)
    for folder in PACKAGES
    for page in [folder / "README.md", *sorted(folder.glob("docs/*.md"))]
]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("folder", "page"),
    [
        pytest.param(
            folder, page, id=f"{folder.name}/{page.name}", marks=pytest.mark.xdist_group(folder.name)
        )
        for folder, page in PAGES
        if examples(page)
    ],
)
def test_examples_run(folder, page, tmp_path):
    if (folder / "examples").is_dir():
        shutil.copytree(folder / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text("\n".join(examples(page)), "utf-8")
    run = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_relative_links_exist():
    pages = [ROOT / "README.md", *(page for _, page in PAGES)]
    prose = {
        page: re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL) for page in pages
    }
    links = [
        (page, link) for page, text in prose.items() for link in re.findall(r"\]\((?!http)([^)#]+)", text)
    ]
    assert not [(page, link) for page, link in links if not (page.parent / link).exists()]
