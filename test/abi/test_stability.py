"""The interface, the schema and old graph files stay as they are, and each check can fail."""

import re
import shutil
from pathlib import Path

import pytest
from answers import GRAPHS, answer_of
from interface import (
    BASELINE,
    HEADERS,
    SCHEMA,
    abi_changes,
    output_of,
    record_symbols,
    record_types,
    schema_changes,
)

OLD_SCHEMA = BASELINE / SCHEMA.name
APPEND_TO_TABLE = (r"\} winnow_api;", r"void (*later)(void); \g<0>")


def exported_symbols(library):
    listing = output_of("nm", "--dynamic", "--defined-only", library)
    return {line.split()[2] for line in listing.splitlines() if line.split()[1] != "A"}


def test_symbols(library, tmp_path):
    assert not abi_changes(BASELINE / "symbols.abi", record_symbols(library, tmp_path), tmp_path)


def test_exports_are_the_headers_functions(library, tmp_path):
    declared = set(re.findall(r"'function_(\w+)'", record_types(HEADERS, tmp_path)))
    exported = exported_symbols(library)
    assert all("@WINNOW_" in symbol for symbol in exported)
    assert {symbol.split("@")[0] for symbol in exported} == declared - {"winnow_plugin_init"}


def test_types(tmp_path):
    assert not abi_changes(BASELINE / "types.abi", record_types(HEADERS, tmp_path), tmp_path)


def test_schema(tmp_path):
    assert not schema_changes(OLD_SCHEMA, SCHEMA, tmp_path)


@pytest.mark.parametrize("source", sorted(GRAPHS.glob("*.json")), ids=lambda path: path.stem)
def test_graph_file(program, source, tmp_path):
    answer = answer_of(program, source.with_suffix(".wnn"), source, tmp_path)
    assert answer == source.with_suffix(".txt").read_text()


def edit(path, *edits):
    text = path.read_text()
    for pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, text, count=1)
        assert count == 1, pattern
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("breaks", "edits"),
    [
        (False, [APPEND_TO_TABLE]),
        (False, [(r"\} winnow_run_options;", r"int64_t later; \g<0>")]),
        (False, [("WINNOW_OK = 0,", r"\g<0> WINNOW_LATER = 99,")]),
        (False, [("#define WINNOW_MAX", r"WINNOW_EXPORT void winnow_later(void);\n\g<0>")]),
        (True, [("WINNOW_UNSUPPORTED = 3", "WINNOW_UNSUPPORTED = 30")]),
        (True, [("WINNOW_PORT_VARIADIC = 2,", "")]),
        (True, [("WINNOW_MAX_RANK 8", "WINNOW_MAX_RANK 9")]),
        (True, [(r"\} winnow_tensor;", r"int64_t later; \g<0>")]),
        (True, [(r"\} winnow_graph_options;", r"int32_t in_padding; \g<0>")]),
        (True, [("int32_t threads;", "int64_t threads;")]),
        (True, [("winnow_dtype_size.winnow_dtype", "winnow_dtype_size(int64_t")]),
        (True, [(r"(.*\*version.*\n)(.*\*vector_target.*\n)", r"\2\1"), APPEND_TO_TABLE]),
        (True, [(r"\(\*op_at\)\(", r"\g<0>int, "), APPEND_TO_TABLE]),
    ],
)
def test_type_check_tells_additions_from_breaks(breaks, edits, tmp_path):
    headers = shutil.copytree(HEADERS, tmp_path / "headers")
    edit(headers / "winnow.h", *edits)
    changes = abi_changes(BASELINE / "types.abi", record_types(headers, tmp_path), tmp_path)
    assert bool(changes) == breaks, changes


@pytest.mark.parametrize(
    ("breaks", "names", "version", "soname"),
    [
        (False, "a b c", "WINNOW_1", "libwinnow.so.1"),
        (True, "a", "WINNOW_1", "libwinnow.so.1"),
        (True, "a b", "WINNOW_2", "libwinnow.so.1"),
        (True, "a b", "WINNOW_1", "libwinnow.so.2"),
    ],
)
def test_symbol_check_tells_additions_from_breaks(breaks, names, version, soname, tmp_path):
    def record(names, version, soname):
        code = "".join(f"void {name}(void) {{}}" for name in names.split())
        (tmp_path / "map").write_text(f"{version} {{ *; }};")
        linking = f"-Wl,--version-script=map,-soname,{soname}"
        output_of("gcc", "-xc", "-", "-shared", linking, "-olibrary.so", input=code, cwd=tmp_path)
        return record_symbols(tmp_path / "library.so", tmp_path)

    (tmp_path / "old.abi").write_text(record("a b", "WINNOW_1", "libwinnow.so.1"))
    changes = abi_changes(tmp_path / "old.abi", record(names, version, soname), tmp_path)
    assert bool(changes) == breaks, changes


@pytest.mark.parametrize(
    ("breaks", "pattern", "replacement"),
    [
        (False, r"(union Parameters \{[^}]*\w)[\s,]*\}", r"table Later {} \1, Later }"),
        (False, r"(table TopK \{[^}]*)", r"\1 later: int;"),
        (True, "largest: bool = true", "largest: bool = false"),
        (True, r"table TopK \{", r"\g<0> earlier: int;"),
        (True, "k: long = null", "k: int = null"),
        (True, "first, last", "last, first"),
        (True, "ArgMax, ArgMin", "ArgMin, ArgMax"),
        (True, "allowzero: bool = false;", ""),
        (True, "allowzero:", "allow_zero:"),
    ],
)
def test_schema_check_tells_additions_from_breaks(breaks, pattern, replacement, tmp_path):
    schema = edit(Path(shutil.copy(OLD_SCHEMA, tmp_path)), (pattern, replacement))
    changes = schema_changes(OLD_SCHEMA, schema, tmp_path)
    assert bool(changes) == breaks, changes


def test_graph_check_sees_another_tie_rule(program, tmp_path):
    source = GRAPHS / "defaults.json"
    changed = edit(Path(shutil.copy(source, tmp_path)), ('"op": {}', '"op": {"tie": "last"}'))
    assert answer_of(program, changed, source, tmp_path) != source.with_suffix(".txt").read_text()
