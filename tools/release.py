"""Print the package that a release tag names, if the tag agrees with its version and its changelog."""

import re
import sys
import tomllib

from environment import package_folder


def package_of(tag: str) -> str:
    if not (match := re.fullmatch(r"([a-z]+)-v(\d+\.\d+\.\d+)", tag)):
        sys.exit(f"A release tag reads <package>-vX.Y.Z, not {tag}.")
    name, version = match.groups()
    folder = package_folder(name)
    declared = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["version"]
    if declared != version:
        sys.exit(f"The tag says {version}, but {name}'s pyproject.toml says {declared}.")
    if f"## {version}" not in (folder / "CHANGELOG.md").read_text():
        sys.exit(f"{name}'s CHANGELOG.md has no entry for {version}.")
    return name


if __name__ == "__main__":
    print(package_of(sys.argv[1]))
