"""The Muon optimiser (Jordan and others, 2024), scaled to take Adam's learning rates (arXiv 2502.16982).

torch's own is too new for us, takes matrices alone, and always works in bfloat16. A saved `.zip` names this
class, so it keeps its name and its module.
"""

from typing import Any

import torch
from torch import Tensor

from pargym.agents.networks.precision import quickest_dtype

MOMENTUM = 0.9
ADAMS_STEP = 0.2  # the usual root mean square of Adam's step, at a learning rate of 1
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.AdamW):
    """Moves each hidden layer's weights about equally far in every direction that their gradient has.

    The biases and the last layer are left to Adam.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        *hidden, _ = (
            (each, group) for group in self.param_groups for each in group["params"] if each.ndim == 2
        )
        for weights, group in hidden:
            if weights.grad is None:  # a frozen layer
                continue
            gradient, weights.grad = weights.grad, None  # so that Adam skips them
            if not (state := self.state[weights]):  # Adam cannot load a state that has no "step"
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
            ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)  # Nesterov's
            weights.mul_(1 - group["lr"] * group["weight_decay"])
            weights.sub_(orthogonalized(ahead), alpha=group["lr"] * ADAMS_STEP * max(weights.shape) ** 0.5)
        super().step()
        return loss


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by the Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    (a, b, c), matrix = _QUINTIC, (matrix / matrix.norm().clamp(min=1e-7)).to(quickest_dtype(matrix.device))
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
