import numpy as np
import pytest

from nlpcli.nn.convolution import Convolution
from nlpcli.nn.feed_forward import FeedForward
from nlpcli.nn.layer import Pass, random_start
from nlpcli.nn.pooling import max_pool, mean_pool

LENGTHS = np.array([5, 2, 0, 1])


def inputs():
    return np.random.default_rng(0).normal(size=(5, 4, 3))


def test_the_lectures_four_vectors_average_as_they_should():
    vectors = [(0.7, 8.6, -2.4, 2.3), (2.7, -3.9, -5.6, 1.1), (-0.1, 6.7, 1.5, 2.0), (-5.7, -9.8, -1.6, -1.0)]
    mean, _ = mean_pool(np.array(vectors)[:, None], Pass(), np.array([4]))
    assert mean[0] == pytest.approx([-0.6, 0.4, -2.025, 1.1])


@pytest.mark.parametrize(("pool", "plain"), [(mean_pool, np.mean), (max_pool, np.max)])
def test_pooling_ignores_padding(pool, plain):
    X = inputs()
    expected = [plain(X[:length, b], axis=0) if length else np.zeros(3) for b, length in enumerate(LENGTHS)]
    assert np.allclose(pool(X, Pass(), LENGTHS)[0], expected)


def test_equal_maxima_do_not_double_the_gradient():
    _, backward = max_pool(np.ones((3, 1, 2)), Pass(), np.array([3]))
    assert backward(np.array([[2.0, 5.0]])).sum(axis=0).tolist() == [[2, 5]]


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_a_filter_is_a_sliding_dot_product(size):
    X, layer = inputs(), Convolution(3, 2, size, random_start(0, np.float64))
    layer.bias.value[:] = 0.5
    Y, _ = layer.forward(X, Pass(), LENGTHS)
    for b, length in enumerate(LENGTHS):
        for t in range(length):
            window = [(k, t + k - (size - 1) // 2) for k in range(size)]
            expected = sum(layer.weight.value[:, :, k] @ X[at, b] for k, at in window if 0 <= at < length)
            assert Y[t, b] == pytest.approx(expected + 0.5)


@pytest.mark.parametrize("name", ["convolution", "feed-forward", "mean", "max"])
def test_gradients(name, check_gradients):
    X, start = inputs(), random_start(0, np.float64)
    layer = {"convolution": Convolution(3, 2, 4, start), "feed-forward": FeedForward(3, 6, 2, start)}.get(
        name
    )
    for parameter in layer.parameters().values() if layer else ():
        parameter.value += 0.05  # away from the rectifier's corner
    forward = layer.forward if layer else {"mean": mean_pool, "max": max_pool}[name]

    def loss(run):
        Y, backward = forward(X, run) if name == "feed-forward" else forward(X, run, LENGTHS)
        dY = np.random.default_rng(1).normal(size=Y.shape)
        return (Y * dY).sum(), lambda: [backward(dY)]

    check_gradients(loss, layer, [X], places=60)
