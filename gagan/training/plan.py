"""What a run is to do, and for how long."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from gagan.defaults import DEFAULT_MINUTES
from gagan.errors import InputError
from gagan.training.settings import Settings

ADJUSTABLE = ("batch", "checkpoint_seconds", "compile", "cuda_graphs")  # By a resumed run.


@dataclass(frozen=True)
class Budget:
    """The whole run's length. It ends at whichever limit comes first."""

    minutes: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if any(limit is not None and not 0 < limit < math.inf for limit in (self.minutes, self.steps)):
            raise InputError("Minutes and steps must be more than 0.")

    def spent(self, step: int, seconds: float) -> float:
        """The share that is used up."""
        minutes = self.minutes or (math.inf if self.steps else DEFAULT_MINUTES)
        return max(step / (self.steps or math.inf), seconds / 60 / minutes)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    budget: Budget
    seed: int = 0
    credits: str = ""

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError("A seed must be 0 or more.")

    def resumed(self, budget: Budget | None, changes: Mapping[str, str]) -> Plan:
        if set(changes) - set(ADJUSTABLE):
            raise InputError(f"A resumed run can change only these settings: {', '.join(ADJUSTABLE)}.")
        return replace(self, settings=self.settings.overridden(changes), budget=budget or self.budget)
