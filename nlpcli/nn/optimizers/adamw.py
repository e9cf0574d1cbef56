"""Adam with decoupled weight decay: each weight's step is scaled by the usual size of its own gradient."""

import functools

import numpy as np

from nlpcli.core.arrays import Floats
from nlpcli.core.kernels import kernel
from nlpcli.core.threads import Pool
from nlpcli.nn.activations import ONE
from nlpcli.nn.layer import Parameter
from nlpcli.nn.optimizers.base import Optimizer, Update, row_shares

BETA_1, BETA_2, EPSILON = 0.9, 0.99, 1e-8

_NEGLIGIBLE = np.float32(1e-25)  # a decaying mean stops here, above the slow subnormal numbers


class AdamW(Optimizer):
    def __init__(self, parameters: dict[str, Parameter], weight_decay: float) -> None:
        super().__init__(parameters, weight_decay)
        for name, parameter in self.parameters.items():
            self.memory[f"{name}.m"] = np.zeros_like(parameter.value)
            self.memory[f"{name}.v"] = np.zeros_like(parameter.value)

    def apply(self, gradients: dict[str, Floats], update: Update, pool: Pool) -> None:
        for name, gradient in gradients.items():
            step_rows = functools.partial(self._step_rows, name, gradient, update)
            pool.map(step_rows, row_shares(gradient, pool.size))

    def _step_rows(self, name: str, gradient: Floats, update: Update, rows: slice) -> None:
        theta = self.parameters[name].value
        # m and v start at zero, so at first they are too small by these factors.
        m_bias, v_bias = 1 - BETA_1**update.step, 1 - BETA_2**update.step
        settings = [update.scale, BETA_1, BETA_2, update.rate / m_bias, 1 / v_bias, EPSILON]
        arrays = [theta, gradient, self.memory[f"{name}.m"], self.memory[f"{name}.v"]]
        theta_rows, g, m, v = (array[rows].reshape(-1) for array in arrays)
        _adamw(theta_rows, g, m, v, np.array([*settings, self.shrinkage(theta, update.rate)], theta.dtype))


@kernel
def _adamw(theta: Floats, gradient: Floats, m: Floats, v: Floats, settings: Floats) -> None:
    scale, beta_1, beta_2, rate = settings[0], settings[1], settings[2], settings[3]
    v_correction, epsilon, shrinkage = settings[4], settings[5], settings[6]
    for i in range(len(theta)):
        g = scale * gradient[i]
        m[i] = beta_1 * m[i] + (ONE - beta_1) * g + _NEGLIGIBLE
        v[i] = beta_2 * v[i] + (ONE - beta_2) * g * g + _NEGLIGIBLE
        theta[i] = shrinkage * theta[i] - rate * m[i] / (np.sqrt(v[i] * v_correction) + epsilon)
