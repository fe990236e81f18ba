"""Random ops have Paddle's distributions and not its numbers, so distributions are compared."""

import numpy as np
import paddle
from paddle import _C_ops as ops
from paddle.nn import functional

from harness import FLOATS, PIR_ONLY, case, dyn, given, tensor

X = tensor(dyn(100), 80, low=1, high=2)


def same_distribution(inputs, expected, actual):
    """Kolmogorov and Smirnov's test, at a level that chance passes all but once in 10^6 times."""
    for ours, theirs in zip(actual, expected, strict=True):
        samples = [np.sort(values.ravel().astype("float64")) for values in (ours, theirs)]
        points = np.concatenate(samples)
        ranks = [np.searchsorted(sample, points, "right") for sample in samples]
        assert np.abs(ranks[0] - ranks[1]).max() / ours.size < 2.7 * np.sqrt(2 / ours.size)


def independent_draws(inputs, expected, actual):
    """No two results, steps or neighbouring elements are correlated."""
    same_distribution(inputs, expected, actual)
    series = [step.ravel() != 0 for result in actual for step in result]
    series.append(np.roll(series[0], 1))
    correlations = np.corrcoef(series) - np.eye(len(series))
    assert np.abs(correlations).max() < 5 / np.sqrt(series[0].size)


def repeats_each_step(inputs, expected, actual):
    same_distribution(inputs, [result[0] for result in expected], [result[0] for result in actual])
    for result in actual:
        np.testing.assert_array_equal(result[0], result[1])


def dropped_by_mask(inputs, expected, actual):
    result, mask = actual
    same_distribution(inputs, expected, actual)
    np.testing.assert_allclose(result, inputs[0] * mask / 0.75, 1e-6)


def draws(names, function, **options):
    return case(names, function, X, check=same_distribution, **options)


def dropout_in_loop(x):
    """Counts how often each element is kept, which is 0 or 4 if iterations share their mask."""

    def body(index, kept):
        return [index + 1, kept + functional.dropout(x * 0 + 0.5, 0.5)]

    start = [paddle.zeros([], "int64"), paddle.zeros_like(x)]
    return paddle.static.nn.while_loop(lambda index, _: index < 4, body, start)[1]


def weighted_draws(inputs, expected, actual):
    """A choice of weight 0 is too rare a fault for the distribution to show."""
    same_distribution(inputs, expected, actual)
    for ours, theirs in zip(actual, expected, strict=True):
        assert np.isin(ours, theirs).all()


def distinct_draws(inputs, expected, actual):
    """No row repeats a choice, and each place has Paddle's distribution."""
    assert (np.diff(np.sort(actual[0]), axis=-1) > 0).all()
    weighted_draws(inputs, list(expected[0].T), list(actual[0].T))


def shuffled(inputs, expected, actual):
    (order,) = actual
    np.testing.assert_array_equal(np.sort(order), np.sort(expected[0]))
    assert abs(np.corrcoef(order, np.arange(order.size))[0, 1]) < 5 / np.sqrt(order.size)


WEIGHTS = given(np.tile([0.0, 8.0, 1.0, 0.0, 4.0, 2.0], (3000, 1)), dynamic=(0,))
MODES = ("upscale_in_train", "downscale_in_infer")

CASES = [
    case(
        "dropout",
        lambda x: [functional.dropout(x, 0.25, training=False, mode=mode) for mode in MODES],
        tensor(dyn(3), 4),
        dtypes=FLOATS,
    ),
    case("dropout", lambda x: functional.dropout(x, 1.0), given([1.0, -2.0])),
    draws("dropout", lambda x: [functional.dropout(x, 0.3, mode=mode) for mode in MODES]),
    case(
        "dropout",
        lambda x: functional.dropout(x, 0.25).get_defining_op().results(),
        X,
        formats=PIR_ONLY,
        check=dropped_by_mask,
    ),
    case(
        "dropout",
        lambda x: [functional.dropout(x), functional.dropout(x)],
        X,
        steps=2,
        check=independent_draws,
    ),
    draws("dropout while", dropout_in_loop, formats=PIR_ONLY),
    draws(
        "uniform",
        lambda x: paddle.uniform(paddle.shape(x), x.dtype, -3.0, 5.0),
        dtypes=("float32", "float64"),
    ),
    case(
        "uniform", lambda x: paddle.uniform([90, 90], seed=7), X, steps=2, check=repeats_each_step
    ),
    draws(
        "gaussian",
        lambda x: paddle.tensor.random.gaussian(paddle.shape(x), 2.0, 3.0, dtype=x.dtype),
        dtypes=("float32", "float64"),
    ),
    draws("randint", lambda x: paddle.randint(-3, 9, [90, 90]), formats=PIR_ONLY),
    case("randperm", lambda x: paddle.randperm(2000), X, check=shuffled),
    case(
        "multinomial",
        lambda x: [paddle.multinomial(x), paddle.multinomial(x[0], 3000, replacement=True)],
        WEIGHTS,
        check=weighted_draws,
    ),
    case("multinomial", lambda x: paddle.multinomial(x, 3), WEIGHTS, check=distinct_draws),
    draws("bernoulli", lambda x: paddle.bernoulli(x / 5), formats=PIR_ONLY),
    draws(
        "uniform_inplace gaussian_inplace exponential_",
        lambda x: [
            ops.uniform_inplace(x, 2.0, 3.0, 0, 0, 0, 1.0),
            ops.gaussian_inplace(x, -1.0, 0.5, 0),
            ops.exponential_(x * 2, 4.0),
        ],
        formats=PIR_ONLY,
    ),
    draws(
        "uniform_random_batch_size_like",
        lambda x: ops.uniform_random_batch_size_like(
            x, [-1, 70], 0, 0, -2.0, 1.0, 0, 0, 0, 1.0, x.dtype
        ),
        formats=PIR_ONLY,
    ),
    draws("rrelu", lambda x: functional.rrelu(x - 1.75), formats=PIR_ONLY),
    case("rrelu", lambda x: functional.rrelu(x, training=False), tensor(3, 4), formats=PIR_ONLY),
    draws(
        "gumbel_softmax",
        lambda x: [
            functional.gumbel_softmax(x.reshape([-1, 2]) * paddle.arange(2.0), 0.5, hard)[:, 0]
            for hard in (False, True)
        ],
        formats=PIR_ONLY,
    ),
]
