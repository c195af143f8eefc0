"""Where a run of `fit` stands, and the file from which it can go on."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from combicore.errors import InputError
from combicore.files import StrPath, check_writable
from combicore.stored import reporting_damage
from dplastar.neural.model import Model
from dplastar.training import files

_OPTIMISER = "optimiser."


@dataclass
class Epoch:
    """One pass over a stage's batches, or the part of it that there was time for."""

    stage: int
    steps: int = 0
    queries: int = 0
    unproved: int = 0
    """The queries that should hold and had no proof. They are left out of the loss."""
    loss: float = 0.0
    seconds: float = 0.0
    validation: float | None = None


@dataclass
class History:
    epochs: list[Epoch] = field(default_factory=list)
    interrupted: bool = False
    """Whether Ctrl-C ended the run."""


class Checkpoint:
    """With no path, it keeps nothing. Only a run with the same `identity` goes on from a file."""

    def __init__(
        self, path: StrPath | None, model: Model, optimiser: torch.optim.Optimizer, identity: dict[str, Any]
    ) -> None:
        self._path, self._model, self._optimiser, self._identity = path, model, optimiser, identity
        self.epochs: list[Epoch] = []
        self.random_at_epoch = torch.get_rng_state()
        """With it, the last epoch's batches come in the same order again."""
        if path is not None:
            check_writable(path)
            if Path(path).exists():
                with reporting_damage(path, "a dplastar checkpoint"):
                    self._resume(path)

    def save(self) -> None:
        if self._path is None:
            return
        tensors = {"random": torch.get_rng_state(), "random_at_epoch": self.random_at_epoch}
        numbers: dict[str, Any] = {}
        for index, state in self._optimiser.state_dict()["state"].items():
            for key, value in state.items():
                (tensors if isinstance(value, Tensor) else numbers)[f"{_OPTIMISER}{index}.{key}"] = value
        notes = {"run": self._identity, "epochs": list(map(asdict, self.epochs)), "numbers": numbers}
        files.write(self._model, self._path, tensors, notes)

    def _resume(self, path: StrPath) -> None:
        tensors, notes = files.read(path)
        if "run" not in notes:
            raise InputError(
                "this holds weights alone. Load them, and name a new file for the checkpoint", path
            )
        if different := [key for key, value in self._identity.items() if notes["run"].get(key) != value]:
            raise InputError(f"this checkpoint is from a run with different {different[0]}", path)
        files.set_weights(self._model, path, tensors, notes)
        states: dict[int, dict[str, Any]] = {}
        for name, value in (tensors | notes["numbers"]).items():
            if name.startswith(_OPTIMISER):
                _, index, key = name.split(".", 2)
                states.setdefault(int(index), {})[key] = value
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": states})
        self.epochs = [Epoch(**row) for row in notes["epochs"]]
        self.random_at_epoch = tensors["random_at_epoch"]
        torch.set_rng_state(tensors["random"])
