"""Groupshared accesses that need a barrier between them."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from coopc.analysis.footprints import Footprint
from coopc.analysis.ordering import Access, Hazard
from coopc.analysis.terms import GROUP_ID, LANE_DATA, THREAD, Term
from coopc.analysis.witnesses import Witness
from coopc.ir.layout import shared_bytes
from coopc.ir.types import Scope
from coopc.rules.fixes import Proposal, insert_statement
from coopc.rules.rule import Finding, RuleSet
from coopc.rules.scene import Scene
from coopc.source.diagnostics import Note

RULES = RuleSet()

_BARRIER = "GroupMemoryBarrierWithGroupSync()"
_WIDE = 64  # lanes


class _Touch(NamedTuple):
    """One invocation's access, in bytes. If `start` is unknown, it meets only an access to the whole array."""

    witness: Witness
    start: int | None
    stride: int
    lines: int
    length: int
    is_whole: bool

    def overlaps(self, other: "_Touch") -> bool:
        if self.start is None or other.start is None:
            return self.is_whole or other.is_whole
        if self.lines > other.lines:
            return other.overlaps(self)
        for line in range(self.lines):
            begin = self.start + line * self.stride - other.start
            # The last of the other's lines that starts before this one ends is the only one that can reach it.
            nearest = min((begin + self.length - 1) // other.stride, other.lines - 1) if other.stride > 0 else 0
            if nearest >= 0 and -self.length < begin - nearest * other.stride < other.length:
                return True
        return False


@RULES.hazard("missing-barrier", "warning")
def _missing_barrier(hazard: Hazard, scene: Scene) -> Finding | None:
    """No barrier separates a groupshared write from a cooperative load, or the reverse.

    A matrix load reads what other invocations wrote, and a matrix store writes what they will read, so a barrier must
    come between. A loop that refills a tile needs a second one after the loads, unless it alternates between two
    tiles. Within one subgroup, `GroupMemoryBarrierWithWaveSync` is enough.

    ```
    for (uint i = tid; i < 256; i += 32)
        tile[i] = halves[i];
    {{|GroupMemoryBarrierWithGroupSync();}}
    let a = MatA.Load<CoopMatMatrixLayout.RowMajor>(tile, 0, 16);
    ```
    """
    earlier, later = hazard.earlier, hazard.later
    if earlier.area.root is None or _may_exclude_each_other(earlier, later) or not _collide(hazard, scene):
        return None
    name, when = earlier.area.root.name, " in the round before" if hazard.is_next_round else ""
    if later.is_write:
        message = f"this overwrites `{name}` while another subgroup may still be reading it{when}"
    else:
        message = f"this reads `{name}`, which other invocations write{when} with no barrier between"
    if earlier.is_past_subgroup_barrier or later.is_past_subgroup_barrier:
        message = message.replace("no barrier", "no barrier that waits for the other subgroups in")
    note = Note(earlier.span, f"`{name}` is {'written' if earlier.is_write else 'read'} here")
    related = (note, *earlier.calls, *later.calls)
    return Finding(later.span, f"{message}; call `{_BARRIER}` first", related, _insert_barrier(hazard, scene))


def _may_exclude_each_other(earlier: Access, later: Access) -> bool:
    """Each lies under a run-time condition of its own, the same for all, so nothing says that both happen."""
    first, second = (
        {
            guard.condition
            for guard in access.guards
            if guard.kind in ("branch", "exit")
            and guard.condition.atoms.isdisjoint((THREAD, LANE_DATA))
            and Witness(dict.fromkeys(guard.condition.atoms, 0)).value(guard.condition) is None
        }
        for access in (earlier, later)
    )
    return not (first <= second or second <= first)


def _touches(access: Access, scene: Scene, fixed: Mapping[Term, int]) -> list[_Touch]:
    area = access.area
    key = (area, access.guards, *fixed.items())
    if key not in scene.memory:
        witnesses = scene.search(access.guards, area.start, area.stride).witnesses(fixed, each_subgroup=True)
        scene.memory[key] = [_touch(area, witness) for witness in witnesses]
    return cast(list[_Touch], scene.memory[key])


def _touch(area: Footprint, witness: Witness) -> _Touch:
    start, stride = witness.value(area.start), witness.value(area.stride)
    lines = 1 if stride is None else area.lines
    is_whole = start == 0 and area.root is not None and lines * (stride or 0) >= shared_bytes(area.root.type.pointee)
    return _Touch(witness, start, stride or 0, lines, area.length, is_whole)


def _intended_width(hazard: Hazard, scene: Scene) -> int:
    """Where the width is a guess, a subgroup barrier and a tile for each 64 invocations show what the author has."""
    launch, earlier, later = scene.launch, hazard.earlier, hazard.later
    if launch.device or not (earlier.is_past_subgroup_barrier or later.is_past_subgroup_barrier):
        return launch.width
    start = (earlier if earlier.is_cooperative else later).area.start
    first, second, third = (
        Witness({**dict.fromkeys(start.atoms, 0), THREAD: thread}).value(start) for thread in (0, _WIDE // 2, _WIDE)
    )
    return _WIDE if first == second != third and launch.invocations > _WIDE else launch.width


def _collide(hazard: Hazard, scene: Scene) -> bool:
    earlier, later, width = hazard.earlier, hazard.later, _intended_width(hazard, scene)
    matrices = [access.matrix for access in (earlier, later) if access.matrix]
    # A subgroup does not overtake its own loads, and its lanes get back the components that they stored.
    is_ordered_in_subgroup = (
        earlier.is_past_subgroup_barrier
        or later.is_past_subgroup_barrier
        or later.is_write
        or (len(matrices) == 2 and earlier.matrix is later.matrix)
    )
    if is_ordered_in_subgroup and scene.launch.invocations <= width:
        return False
    is_everyone = any(matrix.scope is Scope.Workgroup for matrix in matrices)
    unit = width if is_ordered_in_subgroup else 1
    any_two_will_do = is_everyone or (bool(matrices) and not is_ordered_in_subgroup)

    origin = dict.fromkeys(GROUP_ID, 0)
    for first in _touches(earlier, scene, origin):
        rounds = {round: first.witness.atoms.get(round, 0) for round in hazard.rounds}
        if hazard.is_next_round:
            rounds[hazard.rounds[-1]] += 1
        for second in _touches(later, scene, origin | rounds):
            is_other = first.witness.atoms[THREAD] // unit != second.witness.atoms[THREAD] // unit
            if (any_two_will_do or is_other) and first.overlaps(second):
                return True
    return False


def _insert_barrier(hazard: Hazard, scene: Scene) -> Proposal | None:
    """Before the outermost statement that holds the later access alone, if the whole workgroup gets there."""
    earlier, later = hazard.earlier, hazard.later
    own = later.guards[: later.own_guards]
    if hazard.is_next_round:
        common = 1 + next(index for index, guard in enumerate(own) if guard.round is hazard.rounds[-1])
    else:
        common = 0
        while common < min(len(own), len(earlier.guards)) and own[common].span == earlier.guards[common].span:
            if own[common].condition is not earlier.guards[common].condition:
                return None  # the two branches of one `if` have no statement between them
            common += 1
    inner = next((at for at in range(common, len(own)) if own[at].kind not in ("exit", "earlier")), len(own))
    if scene.lanes.divergence(own[:inner], Scope.Workgroup):
        return None
    return insert_statement("Add a barrier", f"{_BARRIER};", own[inner].span if own[inner:] else later.statement)
