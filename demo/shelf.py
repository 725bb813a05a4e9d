"""The models that the editor can use: those that the app started with, and the checkpoints of runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from gagan.errors import InputError
from gagan.model import Model
from gagan.model_file import bundled_models, load, model_name

from .run_folders import RunFolders

OPEN_CHECKPOINTS = 8
CHECKPOINT_NAME = re.compile(r"(.+), step (\d{1,12})")


class Shelf(Mapping[str, Model]):
    def __init__(self, extra_models: Sequence[str], runs: RunFolders | None, device: str):
        self.runs, self.device = runs, device
        self.sources: dict[str, str] = {}
        for source in dict.fromkeys([*extra_models, "faces", *bundled_models()]):
            name = model_name(source)
            name = f"{name} ({len(self.sources) + 1})" if name in self.sources else name
            self.sources[name] = source if source in bundled_models() else str(Path(source).resolve())
        self.fixed = {name: load(source, device) for name, source in self.sources.items()}
        self._opened: list[str] = []
        self._load = lru_cache(OPEN_CHECKPOINTS)(lambda path: load(path, device))

    def __getitem__(self, name: str) -> Model:
        """A checkpoint's name is enough to find it, so an edit of one outlasts a restart of the app."""
        if name in self.fixed:
            return self.fixed[name]
        match = CHECKPOINT_NAME.fullmatch(name)
        if not (match and self.runs):
            raise KeyError(name)
        try:
            return self._load(self.runs.named(match[1]).checkpoint_file(int(match[2])))
        except InputError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return iter([*self.fixed, *self._opened])

    def __len__(self) -> int:
        return len(self.fixed) + len(self._opened)

    def open(self, run: str, step: int) -> str:
        """Offer a checkpoint in the editor, and return its name there."""
        name = f"{run}, step {step}"
        if name not in self:
            raise InputError("That checkpoint is no longer kept: choose another.")
        self._opened = [*(other for other in self._opened if other != name), name][-OPEN_CHECKPOINTS:]
        return name
