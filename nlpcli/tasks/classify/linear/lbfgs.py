"""L-BFGS: gradient descent that learns the loss's curvature from its last few steps."""

from collections import deque
from collections.abc import Callable, Iterator

from nlpcli.core.arrays import Floats

_STEPS_REMEMBERED = 6
_ENOUGH_DESCENT = 1e-4  # the share of what the slope promises that a step must achieve
_MOST_HALVINGS = 30


def lbfgs(
    point: Floats,
    loss_at: Callable[[Floats], float],
    gradient_at: Callable[[Floats], Floats],
    dot: Callable[[Floats, Floats], float],
) -> Iterator[tuple[Floats, float]]:
    """Ever better points and their losses, until no step helps. `gradient_at` follows `loss_at` there."""
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_STEPS_REMEMBERED)
    loss = loss_at(point)
    gradient = gradient_at(point)
    while True:
        direction = _times_inverse_hessian(gradient, history, dot)
        slope = dot(gradient, direction)
        if not slope > 0:
            return
        size = 1.0 if history else min(loss / slope, 1)
        for _ in range(_MOST_HALVINGS):
            step = -size * direction
            reached = point + step
            if (new_loss := loss_at(reached)) <= loss - _ENOUGH_DESCENT * size * slope:
                break
            size /= 2
        else:
            return
        point, loss = reached, new_loss
        yield point, loss
        new_gradient = gradient_at(point)
        change, gradient = new_gradient - gradient, new_gradient
        if (curvature := dot(step, change)) > 0:
            history.append((step, change, curvature))


def _times_inverse_hessian(
    gradient: Floats, history: deque[tuple[Floats, Floats, float]], dot: Callable[[Floats, Floats], float]
) -> Floats:
    """The two-loop recursion, over steps s, the changes y that they made to the gradient, and s·y."""
    q, alphas = gradient.copy(), []
    for s, y, curvature in reversed(history):
        alphas.append(dot(s, q) / curvature)
        q -= alphas[-1] * y
    if history:
        _, y, curvature = history[-1]
        q *= curvature / max(dot(y, y), 1e-30)
    for s, y, curvature in history:
        q += (alphas.pop() - dot(y, q) / curvature) * s
    return q
