"""The examples in the docs run, their options are the commands' own, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import typer

ROOT = Path(__file__).parent.parent
PACKAGES = [ROOT / "shared/combicore", *sorted((ROOT / "packages").iterdir())]
PAGES = [
    (folder, page)
    for folder in PACKAGES
    for page in [folder / "README.md", *sorted(folder.glob("docs/*.md"))]
]


PRODUCTS = [
    pytest.param(each, id=each.name, marks=pytest.mark.xdist_group(each.name)) for each in PACKAGES[1:]
]


def examples(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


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


def command_lines(page, program):
    lines = "".join(examples(page, "sh")).replace("\\\n", " ").splitlines()
    return [line.partition(" #")[0] for line in lines if line.startswith(f"{program} ")]


def options_by_command(command, prefix):
    if not hasattr(command, "commands"):
        options = [each for each in command.params if each.param_type_name == "option"]
        return {prefix: [{*option.opts, *option.secondary_opts} for option in options]}
    parts = [options_by_command(part, f"{prefix} {name}") for name, part in command.commands.items()]
    return {name: options for part in parts for name, options in part.items()}


@pytest.mark.parametrize("folder", PRODUCTS)
def test_the_commands_of_a_quick_start_run(folder, tmp_path):
    shutil.copytree(folder / "examples", tmp_path / "examples")
    lines = [line for line in command_lines(folder / "README.md", folder.name) if "minizinc" not in line]
    script = re.sub(r"--seconds \d+", "--seconds 1", "\n".join(lines))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (run.returncode, len(lines) >= 3) == (0, True), run.stderr


@pytest.mark.parametrize("folder", PRODUCTS)
def test_the_docs_have_every_option_and_no_other(folder):
    commands = options_by_command(
        typer.main.get_command(import_module(f"{folder.name}.cli").app), folder.name
    )
    pages = [page for owner, page in PAGES if owner == folder]
    for line in (line for page in pages for line in command_lines(page, folder.name)):
        [options] = [options for name, options in commands.items() if f"{line} ".startswith(f"{name} ")]
        assert set(re.findall(r" (--?[a-z][\w-]*)", line.partition("&&")[0])) <= set().union(*options), line
    text = " ".join(page.read_text("utf-8") for page in pages)
    # A setting's field stands for its option.
    words = {
        *re.findall(r"--?[a-z][\w-]*", text),
        *(f"--{w.replace('_', '-')}" for w in re.findall(r"`(\w+)`", text)),
    }
    assert not [(name, each) for name, options in commands.items() for each in options if not each & words]


def test_relative_links_exist():
    pages = [ROOT / "README.md", *(page for _, page in PAGES)]
    prose = {
        page: re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL) for page in pages
    }
    links = [
        (page, link) for page, text in prose.items() for link in re.findall(r"\]\((?!http)([^)#]+)", text)
    ]
    assert not [(page, link) for page, link in links if not (page.parent / link).exists()]
