"""Corners of arithmetic in which other compilers have shipped wrong numbers."""

import numpy as np
import paddle
import pytest
from paddle.nn import functional

from harness import dyn, given, tensor
from harness.compare import assert_same_types, assert_same_values
from harness.recording import record
from paddle_models.saving import Format
from paddle_models.seeded import generator

INF = float("inf")
NAN = float("nan")


@pytest.fixture
def both(graphc, tmp_path):
    """Runs a function in graphc and in Paddle, and returns the results of each."""

    def run(function, *operands, dtype="float32", flags=()):
        recording = record(function, [operands], dtype, Format.PIR, tmp_path)
        (recorded,) = recording.runs
        actual = graphc.run(recording.program_file, recorded.inputs, tmp_path, *flags)
        assert_same_types(actual, recorded.expected, recording.output_dtypes)
        return actual, recorded.expected

    return run


@pytest.fixture
def agreed(both):
    """Returns graphc's results, which must be Paddle's."""

    def run(*arguments, **options):
        actual, expected = both(*arguments, **options)
        assert_same_values(actual, expected)
        return actual

    return run


@pytest.mark.parametrize("dynamic", [(), (0, 1)], ids=["static", "dynamic"])
def test_extremes_keep_nan_wherever_it_stands(agreed, dynamic):
    rows = generator("rows").uniform(-1, 1, (4, 1025))
    rows[0, 0] = rows[1, 512] = rows[2, -1] = NAN
    rows[3] = -INF
    for result in agreed(lambda x: [x.max(1), x.min(1)], given(rows, dynamic=dynamic)):
        np.testing.assert_array_equal(result, [NAN, NAN, NAN, -INF])


def test_maximum_keeps_nan_in_either_order_and_as_a_constant(agreed):
    def extremes(x, y):
        nan, one = paddle.full([2], NAN), paddle.full([2], 1.0)
        pairs = ((x, y), (y, x), (nan, y), (y, nan), (nan, one), (one, nan))
        table = paddle.assign(np.array([1.0, NAN, 2.0], "float32"))
        pairwise = [f(*pair) for pair in pairs for f in (paddle.maximum, paddle.minimum)]
        return [*pairwise, table.max(), table.min()]

    for result in agreed(extremes, given([NAN, NAN]), given([1.0, -INF])):
        assert np.isnan(result).all()


def test_half_precision_is_summed_in_float32(agreed):
    threes, ones = given(np.full(2000, 3.0)), given(np.ones(70_000))
    total, mean = agreed(lambda x, y: [x.sum(), y.mean()], threes, ones, dtype="float16")
    assert (total, mean) == (6000, 1)


@pytest.mark.parametrize("length", [768, 20_000])
def test_variance_survives_a_large_mean(both, length):
    rows = (generator("rows").standard_normal((4, length)) + 1e4).astype("float32")
    rows[3] = 1e4
    (actual,), _ = both(lambda x: functional.layer_norm(x, [length]), given(rows))
    exact = rows.astype("float64")
    exact = (exact - exact.mean(1, keepdims=True)) / np.sqrt(exact.var(1, keepdims=True) + 1e-5)
    # A float32 near 1e4 is a multiple of 1e-3, and so is the mean.
    np.testing.assert_allclose(actual, exact, rtol=0, atol=3e-3)


@pytest.mark.parametrize("flags", [(), ("--deny-ops", "divide")], ids=["fused", "unfused"])
def test_fusion_does_not_move_a_rounding(both, flags):
    (actual,), _ = both(lambda x: (x * x) / x, given([300.0, 3.0]), dtype="float16", flags=flags)
    np.testing.assert_array_equal(actual, [INF, 3])


@pytest.mark.parametrize("rows", [0, dyn(0)], ids=["static", "dynamic"])
def test_empty_tensors_are_reduced_and_reshaped(agreed, rows):
    def sums(x):
        return [x.sum(0).reshape([3, 1]), x.sum(1).unsqueeze(0), x.prod(0), paddle.exp(x)]

    columns, empty, *_ = agreed(sums, tensor(rows, 3))
    np.testing.assert_array_equal(columns, np.zeros((3, 1)))
    assert empty.shape == (1, 0)


def test_an_empty_result_launches_nothing(graphc, tmp_path):
    recording = record(lambda x: x.sum(1), [[tensor(0, 3)]], "float32", Format.PIR, tmp_path)
    assert graphc.compile(recording.program_file)["launches"] == 0


def test_rank_zero_is_reduced_on_any_axis_and_stays_apart_from_rank_one(agreed):
    def sums(scalar, single, vector):
        totals = [paddle.sum(scalar, axis) for axis in ([], 0, -1)]
        return [totals[1], paddle.exp(scalar), paddle.exp(single), *(t + vector for t in totals)]

    results = agreed(sums, tensor(), tensor(1), tensor(4))
    assert [result.shape for result in results] == [(), (), (1,), (4,), (4,), (4,)]


DIVIDENDS = [-4, 4, -4, -3]
DIVISORS = [6, -6, -6, 2]


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
@pytest.mark.parametrize("source", ["inputs", "constants", "shapes"])
def test_division_rounds_down(agreed, source, dtype):
    def divide(x, y):
        if source == "constants":
            x, y = (paddle.assign(np.array(values, dtype)) for values in (DIVIDENDS, DIVISORS))
        if source == "shapes":
            four = paddle.shape(x)[0]
            x = paddle.stack([-four, four, -four, 1 - four]).astype(dtype)
            y = paddle.assign(np.array(DIVISORS, dtype))
        return [paddle.remainder(x, y), paddle.floor_divide(x, y)]

    operands = (given(DIVIDENDS, dynamic=(0,)), given(DIVISORS))
    remainders, quotients = agreed(divide, *operands, dtype=dtype)
    assert remainders.tolist() == [2, -2, -4, 1]
    assert quotients.tolist() == [-1, -1, 0, -2]


@pytest.mark.parametrize("flags", [(), ("--deny-ops", "assign_out_")], ids=["fused", "unfused"])
def test_a_write_in_place_stays_between_the_reads(agreed, flags):
    def overwrite(buffer, a, b):
        before = paddle.exp(buffer)
        paddle.assign(a + b, buffer)
        return before + buffer

    operands = (given([0.0, 1.0]), given([1.0, 2.0]), given([10.0, 20.0]))
    (actual,) = agreed(overwrite, *operands, flags=flags)
    np.testing.assert_allclose(actual, [12, 22 + np.e], 1e-6)
