"""The installed prefix and the tarball."""

import os
import shlex
import shutil
import tarfile

import numpy as np
import pytest
from embedding_tools import CHECKOUT, EXAMPLES, HERE, build_against, call, expected_output, run


def check_command_line(prefix, job, folder):
    run(prefix / "bin/winnow", "run", job / "graph.wnn", job / "scores.npy", "-o", folder)
    assert np.array_equal(np.load(folder / "labels.npy"), np.load(job / "scores.npy").argmax(0))


def test_command_line(prefix, job, tmp_path):
    check_command_line(prefix, job, tmp_path)
    assert f"=> {prefix}" in run("ldd", prefix / "bin/winnow")


def test_no_file_names_where_it_came_from(prefix):
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert files
    for path in files:
        assert str(CHECKOUT) not in path.read_text()
        assert str(prefix.parent) not in path.read_text()


@pytest.mark.parametrize("host", ["plain_shared", "plain_static"])
def test_cmake_package(hosts, job, host):
    run(hosts / host, cwd=job)


def test_only_the_static_library_needs_other_packages(prefix, tmp_path):
    without = {"CMAKE_DISABLE_FIND_PACKAGE_hwy": "ON"}
    build_against(prefix, EXAMPLES / "linked", tmp_path / "shared", **without)
    with pytest.raises(AssertionError, match="static library needs the package hwy"):
        build_against(prefix, EXAMPLES / "mobile", tmp_path / "static", **without)


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(library, job, tmp_path, static):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}
    query = ["pkg-config", "--cflags", "--libs", *(["--static"] if static else []), "winnow"]
    flags = shlex.split(run(*query, env=environment))
    if static:
        flags[flags.index("-lwinnow")] = "-l:libwinnow.a"
    else:
        flags.append(f"-Wl,-rpath,{library.parent}")
    sources = shutil.copytree(HERE / "hosts", tmp_path / "source")
    run("cc", sources / "plain.c", sources / "job.c", *flags, "-o", tmp_path / "host")
    run(tmp_path / "host", cwd=job)


def test_tarball(build, prefix, job, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (tarball,) = tmp_path.glob("winnow-*.tar.gz")
    with tarfile.open(tarball) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()} - {""}
    assert names == {str(path.relative_to(prefix)) for path in prefix.rglob("*")}
    run("tar", "-xf", tarball, "-C", tmp_path)
    check_command_line(tmp_path / tarball.name.removesuffix(".tar.gz"), job, tmp_path)


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
@pytest.mark.parametrize("header", ["winnow.h", "plugin.h", "dlpack.h"])
def test_header_stands_alone(prefix, compiler, header):
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-fsyntax-only"]
    program = f"#include <winnow/{header}>\n"
    run(*compiler.split(), *flags, "-I", prefix / "include", "-", input=program)


@pytest.mark.parametrize(("example", "program"), [("linked", "engine"), ("mobile", "app")])
def test_linking_example(prefix, tmp_path, example, program):
    built = build_against(prefix, EXAMPLES / example, tmp_path)
    assert run(built / program) == expected_output(example)


def test_dlopen_example(prefix, library, tmp_path):
    host = build_against(prefix, EXAMPLES / "dlopen", tmp_path) / "host"
    assert "libwinnow" not in run("ldd", host)
    assert run(host, library) == expected_output("dlopen")
    assert "absent.so" in call(host, tmp_path / "absent.so").stderr
