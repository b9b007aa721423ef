"""The docs' tables of operators, against the program named by WINNOW_CLI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(docs, *options):
    script = ROOT / "tools/scripts/operator_tables.py"
    command = [sys.executable, script, os.environ["WINNOW_CLI"], docs, *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == (1 if result.stderr else 0)
    return result.stderr


@pytest.fixture
def glue(tmp_path):
    for page in (ROOT / "docs").glob("*.md"):
        shutil.copy(page, tmp_path)
    return tmp_path / "glue.md"


def test_tables_are_fresh():
    assert run(ROOT / "docs", "--check") == ""


def test_stale_table_is_found_and_renewed(glue):
    fresh = glue.read_text("utf-8")
    stale = fresh.replace("fmod (false)", "fmod (true)")
    glue.write_text(stale, "utf-8")
    assert "glue.md is stale" in run(glue.parent, "--check")
    assert glue.read_text("utf-8") == stale
    assert run(glue.parent) == ""
    assert glue.read_text("utf-8") == fresh


@pytest.mark.parametrize(("names", "complaint"), [("* Nothing", "lacks: Nothing"), ("", "Sigmoid")])
def test_names_must_match_the_registry(glue, names, complaint):
    glue.write_text(glue.read_text("utf-8").replace("operators: *", f"operators: {names}"), "utf-8")
    assert complaint in run(glue.parent)
