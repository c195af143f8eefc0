"""The public formulas that sections read."""

import tarfile

ORIGIN = "SATLIB, https://www.cs.ubc.ca/~hoos/SATLIB/benchm.html"


def unpack(setting, folder, names=("",)):
    """The files of the archives whose names start with one of `names`, or none if the data is missing."""
    archives = setting.data("satclr", ORIGIN)
    for archive in archives.glob("*.tar.xz") if archives else ():
        if archive.name.startswith(names):
            with tarfile.open(archive) as files:
                files.extractall(folder, filter="data")
    return sorted(folder.rglob("*.cnf"))
