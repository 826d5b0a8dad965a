"""The scorer's network in torch, and the steps that fit it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

_HIDDEN = 16
_STEPS = 400
_LEARNING_RATE = 0.06
_DECAY = 1e-5


class Network(nn.Module):
    """Monotone: no weight is negative, so no input lowers the score as it rises.

    Made-up damage has quirks that real reports lack, such as fewer frames, and such a network cannot rely on them.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.direct = nn.Linear(inputs, 1)
        self.hidden = nn.Linear(inputs, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, 1)
        self.calibration = nn.Linear(1, 1)
        nn.init.ones_(self.calibration.weight)
        nn.init.zeros_(self.calibration.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        """Return calibrated logits."""
        logits: Tensor = self.calibration(self.direct(inputs) + self.output(torch.tanh(self.hidden(inputs))))
        return logits[:, 0]


def fit_network(inputs: Tensor, labels: Tensor, weights: Tensor, seed: int) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Network(inputs.shape[1])
    network.calibration.requires_grad_(False)
    layers = (network.direct, network.hidden, network.output)
    optimizer = torch.optim.Adam([each for layer in layers for each in layer.parameters()], lr=_LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS, _LEARNING_RATE / 5)
    shares = weights / weights.sum()
    for _ in range(_STEPS):
        optimizer.zero_grad()
        loss = binary_cross_entropy_with_logits(network(inputs), labels, shares, reduction="sum")
        torch.autograd.backward(loss + _DECAY * sum(layer.weight.square().sum() for layer in layers))
        optimizer.step()
        schedule.step()
        for layer in layers:
            layer.weight.detach().clamp_(min=0)
    return network.requires_grad_(False)


def calibrate(network: Network, logits: Tensor, labels: Tensor, weights: Tensor) -> None:
    """Platt scaling, on the logits that networks like this one gave to entries that they had not seen."""
    design = torch.stack([logits, torch.ones_like(logits)], dim=1).double()
    identity = torch.tensor([1.0, 0.0]).double()
    line = identity.clone()
    for _ in range(30):
        chances = torch.sigmoid(design @ line)
        # A pull towards no change keeps the line finite where the classes are wholly apart.
        gradient = design.T @ (weights * (chances - labels)) + (line - identity)
        curvature = design.T @ (design * (weights * chances * (1 - chances))[:, None]) + torch.eye(2)
        line -= torch.linalg.solve(curvature, gradient).clamp(-0.2, 0.2)
    network.calibration.weight.fill_(line[0])
    network.calibration.bias.fill_(line[1])
