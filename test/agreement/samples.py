"""Seeded arrays of every type, layout and kind of content, and their PyTorch twins."""

import ml_dtypes
import numpy as np
import torch

# PyTorch's spinning workers would starve Winnow's on a small machine.
torch.set_num_threads(1)

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
TYPES = [BFLOAT16, *map(np.dtype, "dfebhilBHIL?")]
INTEGER_TYPES = [dtype for dtype in TYPES if dtype.kind in "iu"]

SHAPES = [(1,), (67,), (33, 3), (5, 130), (3, 19, 37), (2, 3, 4, 5)]
# These take most of the time, so the layouts take turns at them.
LARGE_SHAPES = [(70_001,), (21, 4099), (1031, 70)]

LAYOUTS = {
    "dense": lambda x: x,
    "transposed": np.asfortranarray,
    "stepped": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "padded": lambda x: np.concatenate([x, x[..., :1]], axis=-1)[..., :-1],
    "reversed": np.flip,
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
}


def is_float(dtype):
    return dtype.kind not in "iub"


def spread(random, dtype, shape):
    if is_float(dtype):
        return random.standard_normal(shape).astype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def ties(random, dtype, shape):
    return random.choice(spread(random, dtype, 4), shape)


def extremes(random, dtype, shape):
    if is_float(dtype):
        limits = ml_dtypes.finfo(dtype)
        tiny = float(limits.smallest_subnormal)
        pool = [0.0, -0.0, np.inf, -np.inf, float(limits.max), float(limits.min), tiny, -tiny]
    elif dtype.kind == "b":
        pool = [False] * 30 + [True]
    else:
        limits = np.iinfo(dtype)
        pool = [limits.min, limits.min + 1, 0, limits.max - 1, limits.max]
    return random.choice(np.array(pool, dtype), shape)


def with_nans(random, dtype, shape):
    x = spread(random, dtype, shape)
    if is_float(dtype):
        x[random.random(shape) < 0.03] = np.nan
        x[random.random(shape) < 0.03] = -np.nan
    return x


def cases(dtype, layout, contents=(spread, ties, extremes, with_nans)):
    """Gives (array, axis) for each content, in several shapes, along each axis."""
    random = np.random.default_rng(3)
    for turn, content in enumerate(contents, list(LAYOUTS).index(layout)):
        for shape in [*SHAPES, LARGE_SHAPES[turn % len(LARGE_SHAPES)]]:
            x = LAYOUTS[layout](content(random, dtype, shape))
            for axis in range(x.ndim):
                yield x, axis - x.ndim * int(random.integers(2))


def for_numpy(x):
    """NumPy's own order, which bfloat16 lacks. Widening is exact."""
    return x.astype(np.float32) if x.dtype == BFLOAT16 else x


def as_tensor(x):
    dense = np.array(x, order="C")
    if x.dtype == BFLOAT16:
        return torch.from_numpy(dense.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(dense)


def for_torch(x):
    """A tensor in the same order as `x`, of a type that PyTorch can sort."""
    if x.dtype == np.uint64:
        return as_tensor((x ^ np.uint64(1 << 63)).view(np.int64))
    return as_tensor(x.astype(np.int64) if x.dtype in (np.uint16, np.uint32, np.bool_) else x)


def assert_same(actual, expected, case=""):
    np.testing.assert_array_equal(actual, np.asarray(expected), strict=True, err_msg=str(case))


def assert_same_numbers(values, tensor, case):
    """NaN equals NaN here, and -0.0 equals 0.0."""
    torch.testing.assert_close(
        for_torch(values),
        tensor,
        rtol=0,
        atol=0,
        equal_nan=True,
        msg=lambda text: f"{case}: {text}",
    )


def assert_values_are_the_indexed_elements(x, axis, selection):
    expected = np.take_along_axis(x, selection.indices, axis)
    assert selection.values.dtype == x.dtype
    assert selection.values.tobytes() == expected.tobytes()
