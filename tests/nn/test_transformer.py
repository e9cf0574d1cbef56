import numpy as np
import pytest

from nlpcli.core.errors import NlpcliError
from nlpcli.nn.attention import attend, hiding
from nlpcli.nn.embedding import Lookup
from nlpcli.nn.layer import Pass, Probe, random_start
from nlpcli.nn.losses import softmax
from nlpcli.nn.normalization import LayerNorm
from nlpcli.nn.transformer import TransformerStack

random = np.random.default_rng(0)


def shaken(layer):
    """With biases and gains away from zero, where a slip in them would not show."""
    for parameter in layer.parameters().values():
        parameter.value += random.normal(0, 0.2, parameter.value.shape)
    return layer


def stack(bidirectional=False, inputs=8, context=5, dropout=0.0):
    start = random_start(0, np.float64)
    return shaken(TransformerStack(inputs, 8, 2, start, bidirectional, dropout, heads=2, context=context))


def read(model, X, state=None, lengths=None):
    return model.forward(X, Pass(), state, lengths)[0]


def naive(model, X):
    """One text (T, H), a token and a head at a time, straight from the equations."""

    def norm(layer, x):
        return (x - x.mean()) / np.sqrt(x.var() + 1e-5) * (1 + layer.gain.value) + layer.bias.value

    def linear(layer, x):
        return layer.weight.value @ x + layer.bias.value

    def turned(x, t):
        angles = t * 1e-3 ** (np.arange(0, len(x), 2) / len(x))
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([x[::2] * cos - x[1::2] * sin, x[::2] * sin + x[1::2] * cos])

    for block in model.layers:
        projected = [linear(block.attention.input, norm(block.attention_norm, x)) for x in X]
        Q, K, V = np.reshape(projected, (len(X), 3, model.heads, -1)).transpose(1, 2, 0, 3)
        outputs = []
        for t, x in enumerate(X):
            seen = [s for s in range(t + 1 if model.is_causal else len(X)) if abs(t - s) < model.context]
            heads = [
                softmax(np.array([turned(q[t], t) @ turned(k[s], s) for s in seen]) / len(q[t]) ** 0.5)
                @ v[seen]
                for q, k, v in zip(Q, K, V, strict=True)
            ]
            x = x + linear(block.attention.output, np.concatenate(heads))
            wide = np.maximum(linear(block.widen, norm(block.feed_norm, x)), 0) ** 2 / 2
            outputs.append(x + linear(block.narrow, wide))
        X = outputs
    return np.array([norm(model.norm, x) for x in X])


def test_attention_gradients(check_gradients):
    Q, K, V, dY = (random.normal(size=(2, 3, length, 4)) for length in (3, 5, 5, 3))
    mask = hiding(np.arange(5)[:, None] >= np.array([[[5, 4, 3]], [[2, 2, 1]]]))

    def loss(run):
        attended, backward = attend(Q, K, V, mask, run)
        assert not attended.weights[1, :, 2:].any()
        return (attended.values * dY).sum(), lambda: backward(dY)

    check_gradients(loss, inputs=[Q, K, V], places=40)


def test_attention_in_single_precision_keeps_to_the_softmax():
    Q, K, V = random.normal(0, 2, (3, 2, 3, 70, 4)).astype(np.float32)
    mask = hiding(np.arange(70)[None, :, None] > np.arange(70))
    weights = attend(Q, K, V, mask, Pass(compiled=True))[0].weights.swapaxes(2, 3)
    exact = softmax((Q @ K.swapaxes(2, 3)).astype(float) + mask[0].T)
    np.testing.assert_allclose(weights, exact, atol=1e-20, rtol=1e-4)
    assert not np.triu(weights, 1).any()


def test_normalization_gradients(check_gradients):
    layer, (X, dY) = shaken(LayerNorm(6, random_start(0, np.float64))), random.normal(2, 3, (2, 4, 3, 6))

    def loss(run):
        Y, backward = layer.forward(X, run)
        return (Y * dY).sum(), lambda: [backward(dY)]

    check_gradients(loss, layer, [X], places=40)


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("length", [6, 70])
def test_stack_gradients(bidirectional, length, check_gradients):
    model, rows = stack(bidirectional, inputs=5, dropout=0.2), random.normal(size=(7, 5))
    X, dY = Lookup(rows, random.integers(0, 7, (length, 3))), random.normal(size=(length, 3, 8))
    lengths = np.array([length, 3, 0])

    def loss(run):
        (Y, _), backward = model.forward(X, run, lengths=lengths)
        return (Y * dY).sum(), lambda: [backward(dY).sequence]

    check_gradients(loss, model, [rows], places=3)


def test_input_gradients_after_a_cache(check_gradients):
    model, (before, X, dY) = stack(), random.normal(size=(3, 6, 2, 8))
    state = read(model, before).state

    def loss(run):
        (Y, _), backward = model.forward(X, run, state)
        return (Y * dY).sum(), lambda: [backward(dY).sequence]

    check_gradients(loss, model, [X], places=3)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_each_row_equals_the_equations_whatever_its_padding(bidirectional):
    model, X, lengths = stack(bidirectional), random.normal(size=(70, 3, 8)), np.array([70, 9, 1])
    Y = read(model, X, lengths=lengths).sequence
    for row, length in enumerate(lengths):
        np.testing.assert_allclose(Y[:length, row], naive(model, X[:length, row]), atol=1e-9)
        assert not Y[length:, row].any()


@pytest.mark.parametrize("context", [1, 5, 100])
@pytest.mark.parametrize("piece", [1, 7])
def test_reading_on_from_the_cache_equals_reading_at_once(context, piece):
    model, X = stack(context=context), random.normal(size=(80, 2, 8))
    state, outputs = None, []
    for first in range(0, len(X), piece):
        Y, state = read(model, X[first : first + piece], state)
        outputs.append(Y)
        assert state.shape[4] < context
    np.testing.assert_allclose(np.concatenate(outputs), read(model, X).sequence, atol=1e-9)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_only_a_bidirectional_stack_sees_ahead(bidirectional):
    model, X = stack(bidirectional), random.normal(size=(12, 2, 8))
    changed = np.concatenate([X[:7], random.normal(size=(5, 2, 8))])
    is_same = np.array_equal(read(model, X).sequence[:7], read(model, changed).sequence[:7])
    assert is_same != bidirectional


def test_a_probe_gets_each_heads_weights():
    probe = Probe()
    stack().forward(random.normal(size=(70, 1, 8)), Pass(probe=probe))
    weights = probe.signals[1]["attention"][0, 1]
    distance = np.subtract.outer(np.arange(70), np.arange(70))
    np.testing.assert_array_equal(weights > 0, (distance >= 0) & (distance < 5))
    np.testing.assert_allclose(weights.sum(axis=1), 1)


def test_heads_must_divide_the_width():
    with pytest.raises(NlpcliError, match="multiple of twice --heads"):
        TransformerStack(10, 10, 1, random_start(0), heads=4)
