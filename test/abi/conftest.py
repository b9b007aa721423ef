"""Fixtures for the build that WINNOW_CLI is part of."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def program():
    if "WINNOW_CLI" not in os.environ:
        pytest.fail("set WINNOW_CLI to a built program, such as build/release/bin/winnow")
    return Path(os.environ["WINNOW_CLI"]).resolve()


@pytest.fixture(scope="session")
def library(program):
    return program.parents[1] / "lib/libwinnow.so"
