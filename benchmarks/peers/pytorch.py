"""A plain PyTorch training loop, for two classes."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import torch

_UNITS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh, "logistic": torch.nn.Sigmoid}


class TorchLoop:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        settings = self.settings
        torch.set_num_threads(1)
        torch.manual_seed(settings["random_state"])
        (hidden,) = settings["hidden_layer_sizes"]
        self.network = torch.nn.Sequential(
            torch.nn.Linear(X.shape[1], hidden),
            _UNITS[settings["activation"]](),
            torch.nn.Linear(hidden, 1),
        )
        optimiser = torch.optim.Adam(
            self.network.parameters(), settings["learning_rate_init"]
        )
        inputs, targets = torch.tensor(X).float(), torch.tensor(y).float()[:, None]
        loss = torch.nn.BCEWithLogitsLoss()
        for _ in range(settings["max_iter"]):
            for batch in torch.randperm(len(X)).split(settings["batch_size"]):
                optimiser.zero_grad()
                loss(self.network(inputs[batch]), targets[batch]).backward()
                optimiser.step()
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            positive = self.network(torch.tensor(X).float()).double().sigmoid().numpy()
        return np.hstack([1 - positive, positive])
