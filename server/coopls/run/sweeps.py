"""Runs every combination of some macros and values, and ranks them by time."""

import itertools
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from coopls.run.request import RunRequest
from coopls.run.results import RunResult
from coopls.run.runner import Runner

Status = Literal["ok", "wrong", "failed", "skipped"]
_BEST_FIRST: tuple[Status, ...] = ("ok", "wrong", "failed", "skipped")


class Trial(NamedTuple):
    combination: dict[str, str]
    result: RunResult

    @property
    def status(self) -> Status:
        """`skipped` if the device or the compiler refuses the combination, and `failed` if its run broke off."""
        result = self.result
        if result.error is None:
            return "ok" if result.succeeded else "wrong"
        return "skipped" if result.device is None and not result.is_usage_error else "failed"


def sweep(
    runner: Runner,
    path: str | os.PathLike[str],
    choices: Mapping[str, Sequence[Any]],
    request: RunRequest | None = None,
) -> Iterator[Trial]:
    """Each name is that of a value or specialization constant if the kernel has one, and otherwise a macro's."""
    request = replace(request or RunRequest(), keeps_contents=False, sweep_id=uuid.uuid4().int)
    for picked in itertools.product(*choices.values()):
        combination = dict(zip(choices, map(str, picked), strict=True))
        yield Trial(combination, runner.run(path, replace(request, swept=combination)))


def ranked(trials: Iterable[Trial]) -> list[Trial]:
    """Right results first, and the quickest of them first."""

    def rank(trial: Trial) -> tuple[int, float]:
        return _BEST_FIRST.index(trial.status), trial.result.timing.median if trial.result.timing else 0

    return sorted(trials, key=rank)
