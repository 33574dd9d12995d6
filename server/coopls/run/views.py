"""Small pieces of a buffer, for a display that must stay quick however large the buffer is."""

import os
from typing import NamedTuple

import numpy as np

from coopls.run.array_files import write_npy
from coopls.run.arrays import Contents, Numbers, number_text, widen
from coopls.run.comparison import errors
from coopls.run.results import BufferResult, Statistics

_SAMPLES_PER_SIDE = 4


class Window(NamedTuple):
    """Rows of text; the table's last row may be short. `expected` and `wrong` are there if the comparison failed."""

    row: int
    column: int
    values: list[list[str]]
    expected: list[list[str]] | None
    wrong: list[list[bool]] | None


class HeatMap(NamedTuple):
    """`cells` go row by row, and each covers `row_step` by `column_step` elements. None is not finite."""

    height: int
    width: int
    row_step: int
    column_step: int
    cells: list[float | None]
    minimum: float
    maximum: float


def _contents(buffer: BufferResult) -> Contents:
    if buffer.contents is None:
        raise ValueError("the run was asked not to keep its buffers' contents")
    return buffer.contents


def window(buffer: BufferResult, row: int, column: int, rows: int, columns: int) -> Window:
    """The part of the table that starts at `row` and `column`, cut off at the table's edges."""
    row, column = max(row, 0), max(column, 0)
    end = min(column + max(columns, 0), buffer.columns)
    starts = [index * buffer.columns for index in range(row, min(row + rows, buffer.rows))]
    parts = [slice(start + column, start + end) for start in starts]

    def texts(numbers: Numbers) -> list[list[str]]:
        return [[number_text(number) for number in numbers[part]] for part in parts]

    expected = None if buffer.expected is None else texts(buffer.expected)
    wrong = None if buffer.wrong is None else [buffer.wrong[part].tolist() for part in parts]
    return Window(row, column, texts(_contents(buffer).numbers()), expected, wrong)


def _grid(buffer: BufferResult, height: int, width: int) -> tuple[int, int, int, int]:
    row_step, column_step = max(1, -(-buffer.rows // max(height, 1))), -(-buffer.columns // max(width, 1))
    return -(-buffer.rows // row_step), -(-buffer.columns // column_step), row_step, column_step


def heat_map(buffer: BufferResult, height: int, width: int) -> HeatMap:
    """At most `height` by `width` cells, each the mean of a few of its elements."""
    grid = height, width, row_step, column_step = _grid(buffer, height, width)
    numbers = _contents(buffer).numbers()

    def samples(cells: int, step: int, limit: int) -> Numbers:
        within = np.linspace(0, step - 1, min(step, _SAMPLES_PER_SIDE)).astype(int)
        indexes: Numbers = np.add.outer(np.arange(cells) * step, within)
        return indexes.clip(max=limit - 1)

    rows, columns = samples(height, row_step, buffer.rows), samples(width, column_step, buffer.columns)
    indexes = rows[:, None, :, None] * buffer.columns + columns[None, :, None, :]
    with np.errstate(all="ignore"):
        sampled = np.where(indexes < numbers.size, widen(numbers.take(indexes, mode="clip")).astype(np.float64), 0)
        return _map(grid, sampled.sum((2, 3)) / (indexes < numbers.size).sum((2, 3)))


def difference_map(buffer: BufferResult, height: int, width: int) -> HeatMap | None:
    """Each cell has the largest error among its wrong elements, so that not even one is lost. None if none is wrong."""
    if buffer.expected is None or buffer.wrong is None:
        return None
    grid = height, width, row_step, column_step = _grid(buffer, height, width)
    numbers, cells = _contents(buffer).numbers(), np.zeros((height, width))
    for row in range(height):
        band = slice(row * row_step * buffer.columns, (row + 1) * row_step * buffer.columns)
        if buffer.wrong[band].any():
            sizes = np.where(buffer.wrong[band], errors(numbers[band], buffer.expected[band]), 0)
            by_column = np.pad(sizes, (0, -sizes.size % buffer.columns)).reshape(-1, buffer.columns).max(0)
            cells[row] = np.maximum.reduceat(by_column, np.arange(width) * column_step)
    return _map(grid, cells)


def _map(grid: tuple[int, int, int, int], cells: Numbers) -> HeatMap:
    is_finite = np.isfinite(cells)
    finite = cells[is_finite] if is_finite.any() else np.zeros(1)
    listed = [cell if ok else None for cell, ok in zip(cells.ravel().tolist(), is_finite.ravel().tolist(), strict=True)]
    return HeatMap(*grid, listed, float(finite.min()), float(finite.max()))


def save(buffer: BufferResult, path: str | os.PathLike[str]) -> None:
    """As .npy, with the buffer's bytes in order. Raises `OSError`."""
    write_npy(_contents(buffer), path)


def statistics(contents: Contents) -> Statistics:
    numbers = widen(contents.numbers())
    is_finite = np.isfinite(numbers)
    finite = numbers if is_finite.all() else numbers[is_finite]
    nans = int(np.count_nonzero(np.isnan(numbers))) if finite.size < numbers.size else 0
    counts = finite.size - int(np.count_nonzero(finite)), nans, numbers.size - finite.size - nans
    if not finite.size:
        return Statistics(None, None, None, *counts)
    plain = int if finite.dtype.kind in "iu" else float
    return Statistics(plain(finite.min()), plain(finite.max()), float(finite.mean(dtype=np.float64)), *counts)
