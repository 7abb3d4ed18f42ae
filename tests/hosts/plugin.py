"""Gives the tests marked `live` the pinned hosts."""

import os

import pytest

from hosts import pinned


def pytest_configure():
    os.environ.update(pinned.environment())


def pytest_runtest_setup(item):
    if item.get_closest_marker("live") and (missing := pinned.missing()):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        names = ", ".join(pin.folder for pin in missing)
        stop(f"Missing hosts: {names}. Install them with `python tests/hosts/pinned.py`.")
