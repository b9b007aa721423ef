"""Fixtures for the tests of the ONNX import. They run the program named by WINNOW_CLI."""

import importlib.util
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tools" / "bench"))

specification = importlib.util.spec_from_file_location("cli", ROOT / "test/cli/conftest.py")
cli_fixtures = importlib.util.module_from_spec(specification)
specification.loader.exec_module(cli_fixtures)
program = cli_fixtures.program


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("passed", []):
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{name}: {value}")
