"""What a caller may say about a run. All of it overrides the settings files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from coopls.settings import Overrides

DEFAULT_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class RunRequest:
    """`buffers` and `expected` map names to arrays or files. `values` takes what `values` takes under `[run]`.

    A Python reference runs only if `is_trusted`. Without `keeps_contents`, results have statistics but no arrays.
    """

    flags: Overrides | None = None
    defaults: Overrides | None = None
    on: str | int | None = None
    groups: tuple[int, ...] | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    buffers: Mapping[str, str | os.PathLike[str] | NDArray[Any]] = field(default_factory=dict)
    expected: Mapping[str, str | os.PathLike[str] | NDArray[Any]] = field(default_factory=dict)
    reference: str | None = None
    subgroup_size: int | None = None
    repeats: int | None = None
    timeout: float | None = None
    force: bool = False
    save: str | os.PathLike[str] | None = None
    is_trusted: bool = True
    keeps_contents: bool = True
    swept: Mapping[str, str] = field(default_factory=dict)  # this and the next are for `sweep` to set
    sweep_id: int | None = None
