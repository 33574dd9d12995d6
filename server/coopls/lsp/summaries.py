"""A run's result in words, for the results panel and for a message."""

import os
from collections.abc import Iterator

from coopc.source.diagnostics import RelatedRange, Report
from coopls.lsp.positions import Positions
from coopls.lsp.running import FinishedRun
from coopls.run.results import BufferResult, Comparison, RunResult

_MOST_PRINTED_LINES = 1000
_TIMES = "\N{MULTIPLICATION SIGN}"


def summary(run: FinishedRun, positions: Positions) -> dict[str, object]:
    """`RunSummary` of the client's protocol.ts."""

    def placed(report: Report | RelatedRange) -> dict[str, object]:
        location = positions.location(positions.located(report))
        place = f"{os.path.basename(report.file)}:{report.line}"
        return {"message": report.message, "place": place, "uri": location.uri, "range": location.range}

    result = run.result
    verdict, headline, explanation = _verdict(result)
    lines = "".join(result.printed).splitlines()
    if (hidden := len(lines) - _MOST_PRINTED_LINES) > 0:
        lines[_MOST_PRINTED_LINES:] = [f"… and {hidden:,} more lines"]
    return {
        "id": run.number,
        "title": result.entry or "Run",
        "subtitle": os.path.basename(run.path),
        "verdict": verdict,
        "headline": headline,
        "explanation": explanation,
        "facts": list(_facts(result)),
        "deviceReason": result.device.reason if result.device and result.buffers else None,
        "problems": [
            placed(report)
            | {"severity": report.severity, "code": report.code, "related": [*map(placed, report.related)]}
            for report in (*result.findings, *result.reports)
        ],
        "notes": [*map(_sentence, result.notes), *(f"Driver: {message}" for message in result.driver_messages)],
        "printed": lines,
        "assumptions": result.assumptions,
        "buffers": [_buffer(buffer) for buffer in sorted(result.buffers.values(), key=lambda b: not b.is_writable)],
    }


def one_line(result: RunResult) -> str:
    _, headline, explanation = _verdict(result)
    facts = " · ".join(fact["value"] for fact in _facts(result))
    errors = [f"{os.path.basename(r.file)}:{r.line}: {r.message}" for r in result.reports if r.severity == "error"]
    return " ".join(filter(None, (f"{headline}.", explanation, *errors[:1], facts, *map(_sentence, result.notes))))


def _verdict(result: RunResult) -> tuple[str, str, str]:
    if result.error:
        return "failed", "Could not run" if not result.buffers else "Stopped", _sentence(result.error)
    compared = [(name, buffer.comparison) for name, buffer in result.buffers.items() if buffer.comparison]
    faults = [
        f"{name} differs from {found.against} in {found.wrong:,} of {found.total:,} elements."
        for name, found in compared
        if not found.passed
    ]
    if errors := sum(finding.severity == "error" for finding in result.findings):
        faults.append(f"The sanitizer found {errors} {'error' if errors == 1 else 'errors'}.")
    if faults:
        return "failed", "Failed", " ".join(faults)
    if compared:
        return "passed", "Passed", " ".join(f"{name} matches {found.against}." for name, found in compared)
    return "finished", "Finished", "Nothing was compared. A `reference` or an `expected` under `[run]` gives a verdict."


def _facts(result: RunResult) -> Iterator[dict[str, str]]:
    if result.device and result.buffers:
        name, kind, number, _, _ = result.device
        yield _fact("Device", name, "With the sanitizer" if number is None else f"Vulkan device {number} ({kind})")
    if timing := result.timing:
        repeats = f"Median of {timing.repeats}, spread {timing.spread:.1%}" if timing.repeats > 1 else "One dispatch"
        yield _fact("Time", _duration(timing.median), repeats)
        if timing.tflops:
            yield _fact("Throughput", f"{timing.tflops:.3g} TFLOP/s")
    if result.device and result.groups and result.buffers:
        lanes = f"Subgroups of {result.device.subgroup_size}" if result.device.subgroup_size else ""
        yield _fact("Dispatch", f"{_product(result.groups)} groups", lanes)


def _buffer(buffer: BufferResult) -> dict[str, object]:
    low, high, mean, zeros, nans, infinities = buffer.statistics
    figures = {"Minimum": low, "Maximum": high, "Mean": mean, "Zeros": zeros, "NaN": nans, "Infinite": infinities}
    return {
        "name": buffer.name,
        "description": f"{buffer.type} [{_product(buffer.shape)}]",
        "isOutput": buffer.is_writable,
        "rows": buffer.rows,
        "columns": buffer.columns,
        "statistics": [_fact(label, _number(figure)) for label, figure in figures.items() if figure is not None],
        "comparison": _comparison(buffer.comparison) if buffer.comparison else None,
    }


def _comparison(comparison: Comparison) -> dict[str, object]:
    absolute, relative, first = comparison.absolute_tolerance, comparison.relative_tolerance, comparison.first_wrong
    allowed = (
        f"allowed {absolute:.2g} + {relative:.2g} {_TIMES} |expected|" if absolute or relative else "must be exact"
    )
    text = f"Largest error {comparison.largest_error:.3g} ({allowed})."
    if first is None:
        return {"text": text, "firstWrong": None}
    values = f"{_number(first.actual)}, expected {_number(first.expected)}"
    text += f" First wrong at row {first.row}, column {first.column}: {values}."
    return {"text": text, "firstWrong": {"row": first.row, "column": first.column}}


def _fact(label: str, value: str, detail: str = "") -> dict[str, str]:
    return {"label": label, "value": value, "detail": detail}


def _number(number: float) -> str:
    return f"{number:,}" if isinstance(number, int) else f"{number:.6g}"


def _duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.4g} {unit}"


def _product(sizes: tuple[int, ...]) -> str:
    return f" {_TIMES} ".join(map(str, sizes))


def _sentence(text: str) -> str:
    """Capitalises a plain first word, and leaves a name such as `gemm.py` alone."""
    text = text if text.endswith((".", "?")) else f"{text}."
    return text[0].upper() + text[1:] if text.split(" ")[0].isalpha() else text
