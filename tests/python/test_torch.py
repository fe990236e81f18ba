"""PyTorch's tensors, on the CPU. These are skipped where it is not installed."""

import pytest

import graphc

torch = pytest.importorskip("torch")

PIR_TYPES = {"float16": "t_f16", "bfloat16": "t_bf16", "float32": "t_f32", "float64": "t_f64"}
VIEWS = {
    "transposed": lambda x: x.T.contiguous().T,
    "strided": lambda x: x.repeat_interleave(2, 1)[:, 1::2],
    "expanded": lambda x: x[:1].expand_as(x),
    "negated lazily": lambda x: torch.complex(x, x).conj().imag,
    "parameter": torch.nn.Parameter,
    "recording gradients": lambda x: x.requires_grad_() * 2,
}
UNREADABLE = {
    "of another dtype": torch.Tensor.double,
    "sparse": torch.Tensor.to_sparse,
    "without data": lambda x: x.to("meta"),
}


@pytest.fixture(scope="module")
def add_relu(sample):
    return graphc.compile(sample("add_relu").path, device="emulator")


@pytest.fixture
def operands(sample):
    return [torch.from_numpy(array) for array in sample("add_relu").inputs.values()]


def assert_same(result, expected):
    assert type(result) is torch.Tensor and not result.requires_grad
    torch.testing.assert_close(result, expected, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", PIR_TYPES)
def test_each_float_crosses_both_ways(dtype, sample, operands, tmp_path):
    program = (sample("add_relu").path / "model.json").read_text()
    retyped = program.replace("t_f32", PIR_TYPES[dtype]).replace('"float32"', f'"{dtype}"')
    (tmp_path / "model.json").write_text(retyped)
    x, y = (operand.to(getattr(torch, dtype)) for operand in operands)
    assert_same(graphc.compile(tmp_path, device="emulator")(x, y)[0], (x + y).relu())


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_is_read_as_pytorch_reads_it(view, add_relu, operands):
    x, y = VIEWS[view](operands[0]), operands[1]
    assert_same(add_relu(x, y)[0], (x + y).relu())


def test_one_tensor_among_arrays_makes_the_results_tensors(add_relu, operands):
    x, y = operands
    (result,) = add_relu(x.numpy(), y)
    add_relu(-x, y)
    assert_same(result, (x + y).relu())


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_tensor_that_cannot_be_read_is_an_error(kind, add_relu, operands):
    x, y = operands
    with pytest.raises(graphc.Error, match="'x'"):
        add_relu(UNREADABLE[kind](x), y)
    assert_same(add_relu(x, y)[0], (x + y).relu())
