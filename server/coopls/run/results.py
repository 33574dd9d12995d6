"""What a run gives back, as plain data."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from coopc.source.diagnostics import Report
    from coopls.run.arrays import Contents

JSON_VERSION = 1


class Device(NamedTuple):
    """`kind` is `reference` for the CPU reference, which has no `number`, and otherwise Vulkan's kind of device."""

    name: str
    kind: str
    number: int | None
    subgroup_size: int | None
    reason: str


class Timing(NamedTuple):
    """In seconds. `spread` is the interquartile range as a share of the median."""

    median: float
    minimum: float
    maximum: float
    spread: float
    repeats: int
    tflops: float | None


class Statistics(NamedTuple):
    """The first three are of the finite elements, and None if there are none."""

    minimum: float | None
    maximum: float | None
    mean: float | None
    zeros: int
    nans: int
    infinities: int


class Mismatch(NamedTuple):
    """`position` is within the buffer's shape, and `row` and `column` within its table. All count from 0."""

    position: tuple[int, ...]
    row: int
    column: int
    actual: float
    expected: float


class Comparison(NamedTuple):
    against: str
    wrong: int
    total: int
    largest_error: float
    relative_tolerance: float
    absolute_tolerance: float
    first_wrong: Mismatch | None

    @property
    def passed(self) -> bool:
        return not self.wrong


class BufferResult(NamedTuple):
    """`shape` counts scalars. As a table it has `rows` and `columns`; one dimension is wrapped, and may end mid-row.

    `type` is the element's name in Slang and `dtype` its scalar's in NumPy. `preview` is the table's first corner.
    """

    name: str
    type: str
    dtype: str
    shape: tuple[int, ...]
    rows: int
    columns: int
    is_writable: bool
    is_changed: bool
    statistics: Statistics
    preview: list[list[str]]
    comparison: Comparison | None
    contents: Contents | None
    expected: NDArray[Any] | None  # kept only where the comparison failed, like `wrong`
    wrong: NDArray[Any] | None

    @property
    def array(self) -> NDArray[Any]:
        if self.contents is None:
            raise ValueError("the run was asked not to keep its buffers' contents")
        return self.contents.array()


@dataclass
class RunResult:
    """`error` says why the run did not finish. `reports` are about the source, and `findings` the sanitizer's.

    `assumed` has the settings that were inferred, by key path below `[run]`; `assumptions` says the same in words.
    """

    entry: str | None = None
    error: str | None = None
    is_usage_error: bool = False
    is_cancelled: bool = False
    is_refused: bool = False
    reports: list[Report] = field(default_factory=list)
    spirv: bytes | None = None
    device: Device | None = None
    groups: tuple[int, int, int] | None = None
    assumed: list[tuple[tuple[str, ...], Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    timing: Timing | None = None
    findings: list[Report] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)
    driver_messages: list[str] = field(default_factory=list)
    buffers: dict[str, BufferResult] = field(default_factory=dict)

    @property
    def assumptions(self) -> list[str]:
        from coopls.settings.writing import assignment

        return [assignment(path, value) for path, value in self.assumed]

    @property
    def verdict(self) -> Literal["pass", "fail"] | None:
        """None if nothing was compared."""
        comparisons = [buffer.comparison for buffer in self.buffers.values() if buffer.comparison]
        return None if not comparisons else "pass" if all(each.passed for each in comparisons) else "fail"

    @property
    def succeeded(self) -> bool:
        is_clean = all(finding.severity != "error" for finding in self.findings)
        return self.error is None and self.verdict != "fail" and is_clean

    def to_json(self) -> dict[str, Any]:
        """Everything but the buffers' contents. A number that is not finite becomes text."""
        names = ("succeeded", "error", "entry", "device", "groups", "assumptions", "notes", "timing", "verdict")
        return {
            "version": JSON_VERSION,
            **{name: plain(getattr(self, name)) for name in (*names, "printed", "driver_messages")},
            "diagnostics": [_report_json(report) for report in self.reports],
            "findings": [_report_json(report) for report in self.findings],
            "buffers": [
                plain({key: value for key, value in buffer._asdict().items() if key not in _BULK})
                for buffer in self.buffers.values()
            ],
        }


_BULK = ("contents", "expected", "wrong")


def plain(value: Any) -> Any:
    """Records, lists and numbers as JSON has them."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _report_json(report: Report) -> dict[str, Any]:
    fields = {key: value for key, value in vars(report).items() if key != "fixes"}
    return {**fields, "related": [vars(related) for related in report.related]}
