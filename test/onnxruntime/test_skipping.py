"""test/conftest.py, which turns a skip for want of a dependency into a failure in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest

@pytest.fixture
def plugin(): pytest.skip("no headers")
def test_fixture(plugin): pass
def test_import(): pytest.importorskip("absent")
@pytest.mark.skipif(True, reason="needs PyTorch")
def test_mark(): pass
def test_excused(): pytest.skip("needs two cores")
"""


@pytest.mark.parametrize(
    ("ci", "status", "summary"),
    [("", 0, "5 skipped"), ("true", 1, "1 failed, 1 skipped, 3 errors")],
)
def test_a_missing_dependency(tmp_path, ci, status, summary):
    shutil.copy(Path(__file__).parents[1] / "conftest.py", tmp_path)
    # The folder has the name of the missing package, as test/onnx has.
    folder = tmp_path / "absent"
    folder.mkdir()
    (folder / "test_functions.py").write_text(TESTS)
    (folder / "test_module.py").write_text("import pytest; pytest.importorskip('absent')")
    command = [sys.executable, "-I", "-m", "pytest", "--quiet", "--continue-on-collection-errors"]
    result = subprocess.run(
        command, cwd=tmp_path, env={**os.environ, "CI": ci}, capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout
    assert result.stdout.splitlines()[-1].startswith(summary), result.stdout
