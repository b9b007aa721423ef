"""Makes a JSON graph for each thing that one format has and an older one lacks."""

import math
import re
from dataclasses import dataclass

MANY = math.inf
SAMPLE_TENSOR = {"dtype": "int64", "shape": [1], "integers": [1]}


@dataclass
class Format:
    tables: dict  # table -> field -> (type, default)
    enums: dict  # enum or union -> its values
    ports: dict  # operator -> (inputs, outputs)


def read_ports(text):
    rows = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {op: tuple(MANY if n == "many" else int(n) for n in counts) for op, *counts in rows}


def read_format(schema, ports):
    text = re.sub(r"//.*|\([^)\n]*\)", "", schema)
    field = r"(\w+)\s*:\s*([\w\[\]]+)\s*(?:=\s*([^;\s]+)\s*)?;"
    tables = {
        name: {key: (kind, default) for key, kind, default in re.findall(field, body)}
        for name, body in re.findall(r"\btable (\w+)\s*\{([^}]*)", text)
    }
    enums = {
        name: re.findall(r"(\w+)[^,]*", body)
        for name, body in re.findall(r"\b(?:enum|union) (\w+)[^{]*\{([^}]*)", text)
    }
    return Format(tables, enums, read_ports(ports))


def other_than_default(new, kind, default):
    if kind.startswith("["):
        return [other_than_default(new, kind[1:-1], "")]
    if kind in new.enums:
        return next(value for value in new.enums[kind] if value != (default or new.enums[kind][0]))
    if kind in new.tables:
        return SAMPLE_TENSOR if kind == "Tensor" else {}
    if kind == "bool":
        return default != "true"
    if kind == "string":
        return "text"
    return 2 if default in ("1", "1.0") else 1


LEAST_GRAPH = {"inputs": [{"name": "x"}], "outputs": [{"name": "x"}]}


def graph_of(op, attributes, inputs, outputs):
    """The graph loads, which is all that its version takes. It need not run."""
    names = [f"y{i}" for i in range(outputs)]
    node = {"op_type": op, "op": attributes, "inputs": ["x"] * inputs, "outputs": names}
    graph = {"inputs": [{"name": "x"}], "ops": [node], "outputs": [{"name": names[-1]}]}
    if subgraphs := {"If": ("then_branch", "else_branch"), "Loop": ("body",)}.get(op):
        node["op"] = dict.fromkeys(subgraphs, 0) | attributes
        graph["subgraphs"] = [LEAST_GRAPH]
    return graph


def usual_counts(ports):
    return [1 if count == MANY else count for count in ports]


def graph_with(old, new, table, fields):
    """A graph whose `table` has these fields, and all else as the older format has it."""
    if table in new.ports:
        return graph_of(table, fields, *usual_counts(old.ports[table]))
    attribute = {"name": "a"} if table == "Attribute" else {"name": "a", "integer": 1}
    graph = graph_of("Custom", {"type": "Plugin", "attributes": [attribute]}, 1, 1)
    node = graph["ops"][0]
    places = {"Graph": graph, "Tensor": graph["inputs"][0], "Op": node}
    places |= {"Custom": node["op"], "Attribute": attribute}
    places[table].update(fields)
    return graph


def new_fields(old, new):
    for table, old_fields in old.tables.items():
        for key, (kind, default) in new.tables[table].items():
            if key not in old_fields:
                is_graphs = kind == "[Graph]"
                value = [LEAST_GRAPH] if is_graphs else other_than_default(new, kind, default)
                yield f"{table}.{key}", graph_with(old, new, table, {key: value})
            elif (enum := kind.strip("[]")) in new.enums and enum != "Parameters":
                for value in new.enums[enum][len(old.enums[enum]) :]:
                    fields = {key: value if enum == kind else [value]}
                    yield f"{table}.{key}={value}", graph_with(old, new, table, fields)


def new_ports(old, new):
    for op, old_counts in old.ports.items():
        for side, name in enumerate(("input", "output")):
            had, has = old_counts[side], new.ports[op][side]
            if had == MANY:
                continue
            for count in range(had + 1, had + 2 if has == MANY else has + 1):
                counts = usual_counts(old_counts)
                counts[side] = count
                yield f"{op} {name} {count}", graph_of(op, {}, *counts)


def additions(old, new):
    """A dict from a name for each addition to a graph that uses it and no other."""
    operators = new.enums["Parameters"][len(old.enums["Parameters"]) :]
    graphs = {op: graph_of(op, {}, *usual_counts(new.ports[op])) for op in operators}
    return graphs | dict(new_fields(old, new)) | dict(new_ports(old, new))
