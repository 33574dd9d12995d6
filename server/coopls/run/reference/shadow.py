"""Who has touched each part of a groupshared variable since the last barrier.

A record is one integer. From the top it holds the subgroup, the lane, the count of that subgroup's barriers, the
operation, and whether that is atomic. Zero is no record. Each cell keeps its last write, and the reads by its highest
and its lowest reader: if anyone other than a writer has read the cell, one of those two has.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from coopc.ir.nodes import Op
from coopc.ir.types import Scope
from coopc.source.diagnostics import Note
from coopls.run.reference import codes
from coopls.run.reference.memory import Memory
from coopls.run.reference.scalars import Mask, Tensor
from coopls.run.reference.values import across

if TYPE_CHECKING:
    from coopls.run.reference.machine import Machine

_SITE, _CLOCK, _LANE, _SUBGROUP = 1, 17, 44, 52  # the lowest bit of each part
_WHOLE_SUBGROUP, _WHOLE_WORKGROUP = 0xFF, 0x7FF  # as a lane, and as a subgroup
_ACTOR_BITS = (1 << 63) - (1 << _LANE)
_WIDEST_CELL = 8


class Touch(NamedTuple):
    """An access of `size` bytes at each valid position. Row `i` is made by `lanes[i]`, or by its whole scope."""

    op: Op
    lanes: Tensor
    scope: Scope
    positions: Tensor
    valid: Mask | None
    size: int

    def flat(self, values: Tensor) -> Tensor:
        whole = np.broadcast_to(values, self.positions.shape)
        return whole.ravel() if self.valid is None else whole[np.broadcast_to(self.valid, whole.shape)]


class Shadow:
    """Shadows a memory that has one region for each workgroup of the batch."""

    def __init__(self, memory: Memory, subgroups: int) -> None:
        self._memory = memory
        self._cell = _WIDEST_CELL  # bytes; shrinks to the narrowest access
        self._is_written = np.zeros(len(memory.data) // self._cell, bool)
        self._records = np.zeros((3, len(self._is_written)), np.int64)  # write, highest read, lowest read (inverted)
        self._is_clear = True
        self._clocks = np.zeros((len(memory.names), subgroups), np.int64)
        self._sites: dict[Op, int] = {}

    def synchronise(self, scope: Scope, members: Tensor) -> None:
        """A barrier in some subgroups or workgroups, numbered through the batch."""
        if scope == Scope.Subgroup:
            self._clocks.ravel()[members] += 1
        elif not self._is_clear:
            self._records.reshape(3, len(self._clocks), -1)[:, members] = 0
            self._is_clear = len(members) == len(self._clocks)

    def read(self, machine: Machine, touch: Touch) -> None:
        cells, records = self._cells(machine, touch)
        self._check_read(machine, cells, records, ~self._is_written[cells], self._records[0][cells])
        self._record_read(cells, records)

    def read_some(self, machine: Machine, touch: Touch, *, is_recorded: bool) -> None:
        """Each row reads a composite, perhaps to use one member. It is at fault only if it would be for any member."""
        cells, records = self._cells(machine, touch)
        if not len(cells):
            return
        by_row = cells.reshape(-1, touch.positions[0].size * touch.size // self._cell)
        firsts, readers, writes = by_row[:, 0], records[:: by_row.shape[1]], self._records[0][by_row]
        is_racing = _conflict(readers[:, None], writes).all(axis=1)
        is_blank = np.logical_not(self._is_written[by_row].sum(axis=1))
        self._check_read(machine, firsts, readers, is_blank, writes[:, 0] * is_racing)
        if is_recorded:
            self._record_read(cells, records)

    def write(self, machine: Machine, touch: Touch, is_same: Mask, is_lost: Mask) -> None:
        """`is_same` where the bytes already had the value, and `is_lost` where this access also wrote another."""
        cells, records = self._cells(machine, touch)
        is_same, is_lost = (np.repeat(flags, touch.size // self._cell) for flags in (is_same, is_lost))
        is_harmless = is_same & self._is_written[cells] & ~is_lost
        self._check_change(machine, cells[~is_harmless], records[~is_harmless])
        writes = self._records[0]
        writes[cells[::-1].copy()] = records[::-1].copy()
        winners = writes[cells]
        self._check(machine, cells, records, winners * is_lost, "writes", "also writes")
        # When several write one value, any of them may read it back.
        writes[cells[is_harmless | ((winners != records) & ~is_lost)]] = 0
        self._is_written[cells] = True

    def update(self, machine: Machine, touch: Touch) -> None:
        """An atomic change."""
        cells, records = self._cells(machine, touch)
        self._check_change(machine, cells, records)
        self._records[0][cells] = records
        self._is_written[cells] = True

    def _check_read(self, machine: Machine, cells: Tensor, records: Tensor, is_blank: Mask, writes: Tensor) -> None:
        if is_blank.any():
            cell, record = cells[is_blank.argmax()], records[is_blank.argmax()]
            message = f"{self._name(machine, cell, record, 'reads')} before anything has written it"
            machine.report(codes.UNINITIALISED, self._op(record).span, message)
        self._check(machine, cells, records, writes, "reads", "wrote")

    def _record_read(self, cells: Tensor, records: Tensor) -> None:
        np.maximum.at(self._records[1], cells, records)
        np.maximum.at(self._records[2], cells, records ^ _ACTOR_BITS)

    def _check_change(self, machine: Machine, cells: Tensor, records: Tensor) -> None:
        writes, highest, lowest = self._records
        self._check(machine, cells, records, writes[cells], "writes", "wrote")
        if (readers := highest[cells]).any():
            self._check(machine, cells, records, readers, "writes", "read")
            self._check(machine, cells, records, (lowest[cells] ^ _ACTOR_BITS) * (readers != 0), "writes", "read")

    def _check(self, machine: Machine, cells: Tensor, now: Tensor, before: Tensor, does: str, did: str) -> None:
        if before.any() and (races := _conflict(now, before)).any():
            first = races.argmax()
            other = self._actor(machine, before[first])
            message = (
                f"{self._name(machine, cells[first], now[first], does)}, which {other} {did} with no barrier between"
            )
            note = Note(self._op(before[first]).span, f"{other} {did} it here")
            machine.report(codes.RACE, self._op(now[first]).span, message, note)

    def _cells(self, machine: Machine, touch: Touch) -> tuple[Tensor, Tensor]:
        """Each cell touched, with the record that this access would leave there."""
        positions = touch.flat(touch.positions)
        cell = math.gcd(self._cell, touch.size, int(np.bitwise_or.reduce(positions, initial=0)))
        if cell < self._cell:
            self._is_written = np.repeat(self._is_written, self._cell // cell)
            self._records = np.repeat(self._records, self._cell // cell, axis=1)
            self._cell = cell
        self._is_clear = False
        cells = positions >> (cell.bit_length() - 1)
        records = touch.flat(across(self._records_of(machine, touch), touch.positions))
        if (count := touch.size // cell) > 1:
            return np.add.outer(cells, np.arange(count)).ravel(), np.repeat(records, count)
        return cells, records

    def _records_of(self, machine: Machine, touch: Touch) -> Tensor:
        subgroup, lane = np.divmod(machine.lanes.local[touch.lanes], machine.geometry.subgroup_size)
        clock = self._clocks[machine.lanes.group[touch.lanes], subgroup]
        if touch.scope != Scope.Invocation:
            lane |= _WHOLE_SUBGROUP
        if touch.scope == Scope.Workgroup:
            subgroup |= _WHOLE_WORKGROUP
        site = self._sites.setdefault(touch.op, len(self._sites) + 1) << _SITE | touch.op.code.startswith("atomic")
        records: Tensor = subgroup << _SUBGROUP | lane << _LANE | clock << _CLOCK | site
        return records

    def _op(self, record: int) -> Op:
        return list(self._sites)[(record % (1 << _CLOCK) >> _SITE) - 1]

    def _actor(self, machine: Machine, record: int) -> str:
        subgroup, lane = record >> _SUBGROUP, record >> _LANE & _WHOLE_SUBGROUP
        if subgroup == _WHOLE_WORKGROUP:
            return "the whole workgroup"
        if lane == _WHOLE_SUBGROUP:
            return f"subgroup {subgroup}"
        return machine.lanes.name_invocation(subgroup * machine.geometry.subgroup_size + lane)

    def _name(self, machine: Machine, cell: int, record: int, verb: str) -> str:
        group, offset = divmod(int(cell) * self._cell, len(self._memory.data) // len(self._clocks))
        where = self._memory.name_position(group, offset)
        return f"in {machine.lanes.name_group(group)}, {self._actor(machine, record)} {verb} {where}"


def _clock(records: Tensor) -> Tensor:
    return records & ((1 << _LANE) - (1 << _CLOCK))


def _conflict(now: Tensor, before: Tensor) -> Mask:
    different = now ^ before
    is_ordered = (different >> _LANE == 0) | ((different >> _SUBGROUP == 0) & (_clock(before) < _clock(now)))
    return np.asarray((before != 0) & ~is_ordered & (now & before & 1 == 0))
