"""PyTorch's tensors as inputs, and its shapes at the edges."""

import numpy as np
import pytest
import samples
import torch
from samples import assert_same

import winnow

VIEWS = {
    "dense": lambda x: x,
    "permuted": lambda x: x.swapaxes(0, 2),
    "offset": lambda x: x[1:, 2:, 1::3],
}


@pytest.mark.parametrize("dtype", samples.TYPES, ids=str)
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "export", [lambda tensor: tensor, torch.to_dlpack], ids=["object", "capsule"]
)
def test_a_tensor_gives_what_its_array_gives(dtype, view, export):
    x = samples.spread(np.random.default_rng(7), dtype, (6, 7, 20))
    found = winnow.topk(export(VIEWS[view](samples.as_tensor(x))), 3, 1)
    expected = winnow.topk(VIEWS[view](x), 3, 1)
    assert (found.values.dtype, found.values.tobytes()) == (dtype, expected.values.tobytes())
    assert_same(found.indices, expected.indices)


@pytest.mark.parametrize(
    "tensor",
    [
        torch.tensor([1.0, 3.0, 2.0], requires_grad=True) * 2,
        torch.tensor([1j, 3j, 2j]).conj().imag,
        torch.tensor([1.0, 3.0]).expand(4, 2),
        torch.tensor(5.0),
        torch.zeros(0, 3),
    ],
    ids=["with a gradient", "negated lazily", "expanded", "rank 0", "empty batch"],
)
@pytest.mark.parametrize("name", ["max", "min", "mode"])
def test_unusual_tensors(tensor, name):
    found, expected = getattr(winnow, name)(tensor), getattr(torch, name)(tensor, -1)
    assert_same(found.values, expected.values.detach())
    assert_same(found.indices, expected.indices)


def test_a_step_follows_a_tensor_whose_memory_moves():
    tensor = torch.zeros(3)
    step = winnow.Session.for_op("ArgMax", outputs=["indices"]).bind(tensor)
    tensor.resize_(100_000).zero_()[77_777] = 1
    step()
    assert step.outputs[0] == 77_777


def test_tensors_serve_as_arguments():
    x, k = torch.arange(6.0), torch.tensor(1)
    for _ in range(2):
        k += 1
        assert_same(winnow.topk(x, k).values, torch.topk(x, int(k)).values)
    assert winnow.unravel_index(torch.tensor(5), x.view(2, 3).shape) == (1, 2)
    assert_same(winnow.one_hot(1, 2, on=torch.tensor(3, dtype=torch.int8)), np.int8([0, 3]))


@pytest.mark.parametrize(
    "tensor",
    [
        torch.zeros(2, dtype=torch.complex64),
        torch.zeros(2, dtype=torch.float8_e4m3fn),
        torch.zeros(2, device="meta"),
        torch.eye(2).to_sparse(),
    ],
    ids=["complex", "float8", "without memory", "sparse"],
)
def test_tensors_that_cannot_be_read(tensor):
    with pytest.raises(winnow.Error, match="'x'"):
        winnow.argmax(tensor)
