"""Errors, threads and memory."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hosting import assert_equal, load, load_in_winnow, one_node, parse, run
from onnx.numpy_helper import from_array
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

import winnow

pytestmark = pytest.mark.usefixtures("plugin")

X = np.float32([[1, 5, 3, 2, 4]])
TOP_K = one_node("TopK", [X, np.int64([1])], 2)


def test_an_error_is_the_hosts_with_winnows_message():
    session = load_in_winnow(TOP_K)
    with pytest.raises(InvalidArgument, match="TopK: k = 7 exceeds the 5 elements of axis 1"):
        session.run(None, {"x0": X, "x1": np.int64([7])})
    assert run(session, X, np.int64([2]))[1].tolist() == [[1, 4]]


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        ("ArgMax", [X[:0]], "ArgMax: .*axis 0"),
        ("GatherElements", [X, np.int64([[3]])], "GatherElements: .*3"),
        ("Compress", [X, np.arange(7) > 5], r"Compress: condition\[6\] is true"),
        ("GatherND", [X, np.int64([[0, -6]])], "GatherND: .*-6"),
        ("OneHot", [np.int64([1]), np.int64([-2]), X[0, :2]], "OneHot: .*-2"),
        ("NonMaxSuppression", [X[None], X[None], np.int64([1])], "NonMaxSuppression: .*boxes"),
        ("NonMaxSuppression", [X[None, :, :4], X[None, :, :1], np.int64([-1])], "-1 is negative"),
    ],
)
def test_bad_input_is_named(op, inputs, message):
    session = load_in_winnow(one_node(op, inputs))
    with pytest.raises(Exception, match=f"INVALID_ARGUMENT.*{message}"):
        run(session, *inputs)


@pytest.mark.parametrize("threads", ["two", "", "2 ", "-1", "99999999999"])
def test_a_bad_option_is_named(threads):
    with pytest.raises(Exception, match=r"threads.* (whole number|negative)"):
        load(TOP_K, provider_options={"threads": threads})


def bind(session, inputs, outputs):
    binding = session.io_binding()
    for number, x in enumerate(inputs):
        binding.bind_cpu_input(f"x{number}", x)
    for number, y in enumerate(outputs):
        binding.bind_output(f"y{number}", "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    return binding


def test_results_go_into_bound_memory_and_no_further():
    session = load_in_winnow(TOP_K)
    values, indices = np.full((3, 2), -1, np.float32), np.full((3, 2), -1)
    session.run_with_iobinding(bind(session, [X, np.int64([2])], [values[1:2], indices[1:2]]))
    assert values.tolist() == [[-1, -1], [5, 4], [-1, -1]]
    assert indices.tolist() == [[-1, -1], [1, 4], [-1, -1]]


@pytest.mark.parametrize("k", [0, 3])
def test_the_hosts_refusal_of_a_shape_comes_back(k):
    session = load_in_winnow(TOP_K)
    outputs = [np.zeros((1, 2), np.float32), np.zeros((1, 2), np.int64)]
    with pytest.raises(Exception, match=r"\{1,2\}"):
        session.run_with_iobinding(bind(session, [X, np.int64([k])], outputs))
    assert not any(y.any() for y in outputs)


def test_an_output_bound_to_the_input_is_refused():
    x = X.copy()
    session = load_in_winnow(one_node("Hardmax", [x]))
    with pytest.raises(Exception, match="overlaps input"):
        session.run_with_iobinding(bind(session, [x], [x]))
    assert_equal([x], [X])


def thread_times():
    """Nanoseconds on a processor, for each of the process's threads."""
    times = {}
    for thread in os.listdir("/proc/self/task"):
        with open(f"/proc/self/task/{thread}/schedstat") as file:
            times[thread] = int(file.read().split()[0])
    return times


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="needs Linux's schedstat")
@pytest.mark.parametrize("threads", ["1", "3"])
def test_the_hosts_pool_does_the_work_and_no_thread_is_started(threads):
    x = np.random.default_rng(0).standard_normal((64, 20_000), np.float32)
    others = thread_times()
    session = load_in_winnow(TOP_K, threads=3, provider_options={"threads": threads})
    before = thread_times()
    pool = before.keys() - others.keys()
    assert len(pool) == 2
    # On a busy machine the pool's threads may come too late for many a run.
    for _ in range(20 if threads == "1" else 1000):
        found = run(session, x, np.int64([2000]))
        after = thread_times()
        has_worked = sum(after[thread] - before[thread] for thread in pool) > 10_000_000
        if has_worked:
            break
    assert has_worked == (threads != "1")
    assert after.keys() <= before.keys()
    assert_equal(found, winnow.Session.for_op("TopK", k=2000, threads=1).run(x))


@pytest.mark.parametrize("threads", [1, 3])
def test_concurrent_runs_of_one_session(threads):
    session = load_in_winnow(TOP_K, threads=threads)

    def work(seed):
        x = np.random.default_rng(seed).standard_normal((1 + seed, 30_000), np.float32)
        expected = np.argsort(-x, kind="stable")
        for k in range(1, 60):
            _, indices = session.run(None, {"x0": x, "x1": np.int64([k * 5])})
            assert np.array_equal(indices, expected[:, : k * 5])
            with pytest.raises(InvalidArgument, match=f"k = {seed + 6} exceeds"):
                session.run(None, {"x0": X, "x1": np.int64([seed + 6])})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def unaligned(array):
    memory = np.zeros(array.nbytes + 1, np.uint8)
    result = memory[1:].view(array.dtype).reshape(array.shape)
    result[...] = array
    assert not result.flags.aligned
    return result


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int64])
def test_unaligned_inputs_and_outputs(dtype):
    x, k = X.astype(dtype), np.int64([2])
    session = load_in_winnow(one_node("TopK", [x, k], 2))
    inputs = [unaligned(x), unaligned(k)]
    outputs = [unaligned(np.zeros((1, 2), dtype)), unaligned(np.zeros((1, 2), np.int64))]
    binding = bind(session, [], outputs)
    for number, array in enumerate(inputs):
        binding.bind_input(f"x{number}", "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    session.run_with_iobinding(binding)
    assert [y.tolist() for y in outputs] == [[[5, 4]], [[1, 4]]]
    inputs[0][0, 0] = 9
    session.run_with_iobinding(binding)
    assert [y.tolist() for y in outputs] == [[[9, 5]], [[0, 1]]]


@pytest.mark.parametrize("is_overridable", [False, True])
@pytest.mark.parametrize("claim", ["nodes", "tail"])
def test_unaligned_external_data(tmp_path, is_overridable, claim):
    mask, table = np.arange(1025) % 2 == 0, np.arange(1025, dtype=np.float32)
    more = ", float[1025] table" if is_overridable else ""
    model = parse(f"""(int64[2] i, float[1025] x{more}) => (y, z)
        {{ y = GatherElements(table, i) z = Compress(x, mask) }}""")
    model.graph.initializer.extend([from_array(mask, "mask"), from_array(table, "table")])
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="data")
    assert (tmp_path / "data").read_bytes()[1025:] == table.tobytes()
    session = load(path, only_winnow=True, provider_options={"claim": claim})
    for indices in ([3, 1024], [0, 7]):
        found = session.run(None, {"i": np.int64(indices), "x": table})
        assert_equal(found, [table[indices], table[mask]])
