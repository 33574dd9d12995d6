"""Finds pairs of groupshared accesses that no barrier separates, where one of the two is cooperative.

A barrier in any branch counts as a barrier. Whether a pair really touches the same bytes is decided later, for each
call, once the arguments are known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from coopc.analysis.footprints import MATRIX_ACCESSES, VECTOR_ACCESSES, Footprint, footprint, moved_type
from coopc.analysis.sites import Guard, Site
from coopc.analysis.terms import Substitution, Term
from coopc.analysis.tracing import bind_parameters, trace
from coopc.ir.nodes import FunctionKey, IrDatabase
from coopc.ir.types import CoopMatrix, Scope
from coopc.queries import query
from coopc.source.diagnostics import Note
from coopc.source.spans import Span

_MAX_PENDING = 32  # accesses remembered on each side of a barrier
_GROUPSHARED = 1  # in a barrier's `memory` operand


class Access(NamedTuple):
    """`statement` holds it in the function being analysed, and `calls` lead from there to `span`, innermost first."""

    area: Footprint
    is_write: bool
    is_cooperative: bool
    matrix: CoopMatrix | None
    guards: tuple[Guard, ...]
    span: Span
    statement: Span
    own_guards: int  # how many of `guards` are the analysed function's
    calls: tuple[Note, ...] = ()
    is_past_subgroup_barrier: bool = False

    def map(self, change: Callable[[Term], Term], outer: tuple[Guard, ...] = ()) -> Access:
        area = self.area._replace(start=change(self.area.start), stride=change(self.area.stride))
        guards = (*outer, *(guard.map(change) for guard in self.guards))
        return self._replace(area=area, guards=guards, own_guards=self.own_guards + len(outer))


class Hazard(NamedTuple):
    """Both lie in the loops `rounds`. With `is_next_round`, `later` is a round further in the innermost of them."""

    earlier: Access
    later: Access
    rounds: tuple[Term, ...]
    is_next_round: bool

    def map(self, change: Callable[[Term], Term], outer: tuple[Guard, ...]) -> Hazard:
        rounds = (*(guard.round for guard in outer if guard.is_loop and guard.round), *self.rounds)
        return Hazard(self.earlier.map(change, outer), self.later.map(change, outer), rounds, self.is_next_round)


@dataclass(slots=True)
class _Stretch:
    """The accesses of some code that come before its first barrier, and those after its last."""

    head: list[Access] = field(default_factory=list)
    tail: list[Access] = field(default_factory=list)
    has_barrier: bool = False
    has_subgroup_barrier: bool = False


class Ordering(NamedTuple):
    stretch: _Stretch
    hazards: list[Hazard]


@query
def ordering(db: IrDatabase, key: FunctionKey) -> Ordering:
    hazards: list[Hazard] = []
    return Ordering(_Walk(db, hazards).sequence(trace(db, key).sites, ()), hazards)


class _Walk:
    def __init__(self, db: IrDatabase, hazards: list[Hazard]) -> None:
        self._db = db
        self._hazards = hazards

    def sequence(self, sites: list[Site], rounds: tuple[Term, ...]) -> _Stretch:
        def inner_round(site: Site) -> Term | None:
            inner = [guard.round for guard in site.guards if guard.kind == "loop"][len(rounds) :]
            return inner[0] if inner else None

        whole = _Stretch()
        for round, group in groupby(sites, inner_round):
            for part in [self._loop(list(group), (*rounds, round))] if round else map(self._single, group):
                self._pair(whole.tail, part.head, rounds, is_next_round=False)
                if not whole.has_barrier:
                    whole.head = (whole.head + _past(part.head, whole.has_subgroup_barrier))[:_MAX_PENDING]
                kept = [] if part.has_barrier else _past(whole.tail, part.has_subgroup_barrier)
                whole.tail = (kept + part.tail)[-_MAX_PENDING:]
                whole.has_barrier |= part.has_barrier
                whole.has_subgroup_barrier |= part.has_subgroup_barrier
        return whole

    def _loop(self, sites: list[Site], rounds: tuple[Term, ...]) -> _Stretch:
        body, round = self.sequence(sites, rounds), rounds[-1]
        self._pair(body.tail, body.head, rounds, is_next_round=True)
        if body.has_barrier:
            body.head = [_narrow(access, round, "first") for access in body.head]
            body.tail = [_narrow(access, round, "last") for access in body.tail if not _follows_break(access)]
        return body

    def _single(self, site: Site) -> _Stretch:
        op = site.op
        if op.code == "call" and op.callee is not None:
            return self._call(site, op.callee)
        if op.code in ("control_barrier", "memory_barrier"):
            orders = bool((site.operands[-1].value or 0) & _GROUPSHARED)
            execution = site.operands[0].value if op.code == "control_barrier" else None
            is_full = orders and execution == Scope.Workgroup
            return _Stretch(has_barrier=is_full, has_subgroup_barrier=orders or execution == Scope.Subgroup)
        # Invocations may also wait for each other on an atomic flag, or in code that is not understood.
        if op.code in ("unknown", "spirv_asm", "atomic_load", "atomic_compare_exchange"):
            return _Stretch(has_barrier=True)
        accesses = list(_accesses(site))
        return _Stretch(accesses, accesses)

    def _call(self, site: Site, callee: FunctionKey) -> _Stretch:
        inner = ordering(self._db, callee).stretch
        bound = Substitution(bind_parameters(site.operands))
        call = Note(site.op.span, f"`{callee.name}` is called here")

        def seen_from_here(access: Access) -> Access:
            statement, calls = site.op.statement or site.op.span, (*access.calls, call)
            moved = access.map(bound, site.guards)
            return moved._replace(statement=statement, own_guards=len(site.guards), calls=calls)

        head, tail = list(map(seen_from_here, inner.head)), list(map(seen_from_here, inner.tail))
        return _Stretch(head, tail, inner.has_barrier, inner.has_subgroup_barrier)

    def _pair(self, before: list[Access], after: list[Access], rounds: tuple[Term, ...], is_next_round: bool) -> None:
        self._hazards += [
            Hazard(earlier, later, rounds, is_next_round)
            for later in after
            for earlier in reversed(before)
            if earlier.area.root is later.area.root
            and earlier.is_write != later.is_write
            and (earlier.is_cooperative or later.is_cooperative)
        ]


def _accesses(site: Site) -> Iterator[Access]:
    op = site.op
    is_cooperative = op.code in MATRIX_ACCESSES or op.code in VECTOR_ACCESSES
    if is_cooperative or op.code in ("load", "store") or op.code.startswith("atomic_"):
        area = footprint(site)
        if area and area.root and area.root.type.space == "Workgroup":
            moved = moved_type(op) if is_cooperative else None
            matrix = moved if isinstance(moved, CoopMatrix) else None
            is_write, statement = not op.code.endswith("load"), op.statement or op.span
            yield Access(area, is_write, is_cooperative, matrix, site.guards, op.span, statement, len(site.guards))


def _past(accesses: list[Access], has_subgroup_barrier: bool) -> list[Access]:
    return [access._replace(is_past_subgroup_barrier=True) for access in accesses] if has_subgroup_barrier else accesses


def _narrow(access: Access, round: Term, kind: str) -> Access:
    def narrowed(guard: Guard) -> Guard:
        is_own = guard.kind == "loop" and guard.round is round
        return guard._replace(kind="first" if kind == "first" else "last") if is_own else guard

    return access._replace(guards=tuple(map(narrowed, access.guards)))


def _follows_break(access: Access) -> bool:
    return any(guard.kind == "exit" and guard.exit and guard.exit.keyword == "break" for guard in access.guards)
