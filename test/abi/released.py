"""Builds a small library from the commit that released format version 1."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from interface import HERE, complaint_of, output_of

COMMIT = "dce41d97a047fb754adc16042d41567181a7afab"
OPERATORS = ("ArgMax", "Reshape", "UnravelIndex")
OPTIONS = (
    f"-DWINNOW_OPERATORS={';'.join(OPERATORS)}",
    "-DCMAKE_BUILD_TYPE=Unoptimized",
    "-DWINNOW_BUILD_TOOLS=OFF",
    "-DWINNOW_FETCH=OFF",
    "-DWINNOW_INSTALL=OFF",
    "-DWINNOW_WITH_DISPATCH=OFF",
    "-DWINNOW_WITH_ONNX=OFF",
    "-DWINNOW_WITH_ONNXRUNTIME=OFF",
    "-DWINNOW_WITH_TBB=OFF",
)
GIT = ("git", "-C", HERE.parents[1])


def is_in_history():
    return shutil.which("git") and not complaint_of(*GIT, "cat-file", "-e", COMMIT)


def build(folder):
    """Leaves lib/ and include/ in `folder`/result."""
    source, binary, result = folder / "source", folder / "build", folder / "result"
    source.mkdir()
    output_of(*GIT, "archive", "-o", folder / "source.tar", COMMIT)
    output_of("tar", "-xf", folder / "source.tar", "-C", source)
    output_of("cmake", "-GNinja", "-S", source, "-B", binary, *OPTIONS)
    output_of("cmake", "--build", binary, "--target", "winnow_shared")
    shutil.copytree(binary / "lib", result / "lib", symlinks=True)
    shutil.copytree(source / "include", result / "include")
    return result


def installation():
    """A folder with lib/ and include/, which every clone shares."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "winnow"
    key = hashlib.sha256(repr((COMMIT, OPTIONS)).encode()).hexdigest()[:12]
    folder = cache / f"released-{key}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            result = build(Path(scratch))
            # Another clone may have finished first.
            if not folder.exists():
                result.rename(folder)
    return folder
