import numpy as np
import pytest

from nlpcli.core.kernels import kernel
from nlpcli.nn.activations import tanh
from nlpcli.nn.embedding import Lookup
from nlpcli.nn.layer import Pass, Probe, random_start
from nlpcli.nn.recurrent import CELLS, Recurrent, RecurrentStack, layer

every_cell = pytest.mark.parametrize("name", CELLS)
random = np.random.default_rng(0)


def stack_of(name, hidden=5, levels=2, dtype=np.float64, **settings):
    stack = RecurrentStack(CELLS[name], 3, hidden, levels, random_start(0, dtype), **settings)
    for parameter in stack.parameters().values():  # biases too
        parameter.value += np.random.default_rng(2).normal(0, 0.1, parameter.value.shape)
    return stack


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def textbook_step(name, layer, x, h, c):
    a = layer.weight_ih.value @ x + layer.bias_ih.value
    b = layer.weight_hh.value @ h + layer.bias_hh.value
    if name == "lstm":
        i, f, g, o = np.split(a + b, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    if name == "gru":
        r, z, _ = np.split(sigmoid(a + b), 3)
        return (1 - z) * np.tanh(np.split(a, 3)[2] + r * np.split(b, 3)[2]) + z * h, c
    return (np.tanh if name == "rnn" else sigmoid)(a + b), c


@every_cell
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("batch, hidden", [(1, 1), (11, 37), (16, 64)])
def test_forward_follows_the_equations(name, compiled, batch, hidden):
    (layer,) = stack_of(name, hidden, 1).layers
    X = random.normal(size=(6, batch, 3))
    (Y, _), _ = layer.forward(X, Pass(compiled=compiled))
    for row in range(batch):
        h = c = np.zeros(hidden)
        for t in range(len(X)):
            h, c = textbook_step(name, layer, X[t, row], h, c)
            np.testing.assert_allclose(Y[t, row], h, atol=1e-12)


@every_cell
@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("as_lookup", [False, True])
def test_gradients(name, bidirectional, as_lookup, check_gradients):
    stack = stack_of(name, bidirectional=bidirectional, dropout=0.3)
    lengths = np.array([4, 2, 0, 1, 4, 3, 4, 4, 2]) if bidirectional else None
    X = random.normal(size=(6, 3) if as_lookup else (4, 9, 3))
    given = Lookup(X, random.integers(0, 6, (4, 9))) if as_lookup else X
    state, d_final = random.normal(size=(2, *stack.state_shape(9)))
    dY = random.normal(size=(4, 9, stack.outputs))

    def loss(run):
        (Y, final), backward = stack.forward(given, run, state, lengths)
        return (Y * dY).sum() + (final * d_final).sum(), lambda: backward(dY, d_final)

    check_gradients(loss, stack, [X, state], places=6)


def test_a_long_pass_returns_to_python_between_steps_and_loses_nothing(monkeypatch):
    """Ctrl-C is noticed only there."""
    stack, X, calls = stack_of("lstm", levels=1), random.normal(size=(7, 2, 3)), []

    def both_ways():
        (Y, _), backward = stack.forward(X, Pass(compiled=True))
        return Y, backward(np.ones_like(Y)).sequence

    at_once, loop = both_ways(), layer.backward_loop
    monkeypatch.setattr(layer, "_MULTIPLICATIONS_AT_ONCE", 3 * 2 * stack.layers[0].weight_hh.value.size)
    monkeypatch.setattr(layer, "backward_loop", lambda cell: calls.append(cell) or loop(cell))
    np.testing.assert_equal(both_ways(), at_once)
    assert len(calls) == 3


@every_cell
def test_padding_changes_nothing(name):
    stack = stack_of(name, bidirectional=True)
    X, lengths = random.normal(size=(5, 3, 3)), np.array([5, 2, 3])
    (Y, final), _ = stack.forward(X, Pass(), lengths=lengths)
    for row, length in enumerate(lengths):
        (alone, alone_final), _ = stack.forward(X[:length, [row]], Pass())
        np.testing.assert_allclose(Y[:length, [row]], alone)
        np.testing.assert_allclose(final[:, :, [row]], alone_final)
        assert not Y[length:, row].any()


@every_cell
@pytest.mark.parametrize("compiled", [False, True])
def test_single_steps_and_clamps_equal_a_whole_pass(name, compiled):
    stack, table, ids = stack_of(name), random.normal(size=(7, 3)), random.integers(0, 7, (5, 2))
    run = Pass(compiled=compiled, probe=Probe({(0, 3): 0.75}))
    (Y, _), _ = stack.forward(table[ids], run)
    assert (run.probe.signals[0]["hidden"][..., 3] == 0.75).all()
    read = stack.reader(table, np.zeros(stack.state_shape(2)), run)
    np.testing.assert_allclose([read(tokens).copy() for tokens in ids], Y)


def test_a_cell_that_never_forgets_or_writes_keeps_its_value():
    layer = Recurrent(CELLS["lstm"], 3, 4, random_start(0))
    layer.bias_ih.value[:8] = [-50] * 4 + [50] * 4
    state = random.normal(size=(2, 1, 4)).astype(np.float32)
    run = Pass(compiled=True, probe=Probe())
    (_, final), _ = layer.forward(random.normal(size=(500, 1, 3)).astype(np.float32), run, state)
    np.testing.assert_array_equal(final[1], state[1])
    assert list(run.probe.signals[0]) == ["hidden", "cell", "input", "forget", "candidate", "output"]


def test_step_gradients_are_those_of_a_pass_that_starts_there():
    stack, X = stack_of("gru", levels=1), random.normal(size=(6, 2, 3))
    run = Pass(probe=Probe())
    (_, final), backward = stack.forward(X, run)
    backward(None, np.ones_like(final))
    _, later_backward = stack.forward(X[3:], Pass(), run.probe.signals[0]["hidden"][2][None, None])
    expected = later_backward(None, np.ones_like(final)).state[0, 0]
    np.testing.assert_allclose(run.probe.gradients[0]["hidden"][2], expected)


def test_parameters_have_pytorchs_names_and_shapes():
    shapes = {
        name: each.value.shape for name, each in stack_of("gru", bidirectional=True).parameters().items()
    }
    assert len(shapes) == 16
    assert shapes["weight_ih_l0"] == (15, 3) and shapes["weight_ih_l1_reverse"] == (15, 10)


@kernel
def apply_tanh(values) -> None:
    for i in range(len(values)):
        values[i] = tanh(values[i])


def test_compiled_tanh_is_close_to_float32_rounding():
    x = np.concatenate([np.linspace(-12, 12, 200_001), [np.inf, -np.inf, np.nan]]).astype(np.float32)
    y = x.copy()
    apply_tanh(y)
    np.testing.assert_allclose(y, np.tanh(x.astype(np.float64)), atol=5e-7, rtol=0)
    assert np.nanmax(np.abs(y)) <= 1
