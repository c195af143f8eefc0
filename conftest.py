"""Settings and fixtures for the tests of every package."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

# No deadline, because the first example of a test may compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def combi_data():
    """The folder of public data sets. Tests that need it are skipped without it."""
    folder = os.environ.get("COMBI_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public data sets: set COMBI_DATA to their folder")
    return Path(folder).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Keep each package on one worker, so that its kernels compile once."""
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            if not item.get_closest_marker("xdist_group"):
                item.add_marker(pytest.mark.xdist_group(item.path.parent.parent.name))
