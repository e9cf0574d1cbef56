"""Plain stochastic gradient descent."""

from nlpcli.core.arrays import Floats
from nlpcli.core.threads import Pool
from nlpcli.nn.optimizers.base import Optimizer, Update


class SGD(Optimizer):
    """θ ← θ − η ∇L"""

    def apply(self, gradients: dict[str, Floats], update: Update, pool: Pool) -> None:
        for name, gradient in gradients.items():
            theta = self.parameters[name].value
            if self.weight_decay:
                theta *= self.shrinkage(theta, update.rate)
            theta -= update.rate * update.scale * gradient
