"""Which invocation each lane of a batch is."""

from typing import NamedTuple

import numpy as np

from coopc.ir.types import Scope
from coopls.run.reference.scalars import Tensor


class Geometry(NamedTuple):
    groups: tuple[int, int, int]
    workgroup_size: tuple[int, int, int]
    subgroup_size: int

    @property
    def invocations(self) -> int:
        x, y, z = self.workgroup_size
        return x * y * z

    @property
    def subgroups(self) -> int:
        return -(-self.invocations // self.subgroup_size)

    def width(self, scope: Scope) -> int:
        """The lanes given to one subgroup or workgroup. A last, partial subgroup is padded with idle lanes."""
        subgroup = min(self.subgroup_size, self.invocations)
        return subgroup if scope == Scope.Subgroup else subgroup * self.subgroups


def coordinates(index: Tensor, size: tuple[int, int, int]) -> Tensor:
    x, y, _ = size
    return np.stack([index % x, index // x % y, index // (x * y)], axis=-1)


class Lanes(NamedTuple):
    geometry: Geometry
    first_group: int
    group: Tensor  # of each lane, counted from `first_group`
    local: Tensor  # each lane's index within its group

    @staticmethod
    def of_groups(geometry: Geometry, first_group: int, count: int) -> "Lanes":
        width = geometry.width(Scope.Workgroup)
        return Lanes(geometry, first_group, *np.divmod(np.arange(count * width), width))

    def group_ids(self) -> Tensor:
        return coordinates(self.first_group + self.group, self.geometry.groups)

    def local_ids(self) -> Tensor:
        return coordinates(self.local, self.geometry.workgroup_size)

    def name_group(self, group: int) -> str:
        return f"group {tuple(coordinates(np.array(self.first_group + group), self.geometry.groups).tolist())}"

    def name_invocation(self, local: int) -> str:
        return f"invocation {tuple(coordinates(np.array(local), self.geometry.workgroup_size).tolist())}"

    def name(self, lane: int, scope: Scope = Scope.Invocation) -> str:
        """The lane's invocation, or the whole scope that acts with it."""
        local = self.local[lane]
        actor = {
            Scope.Workgroup: "the whole workgroup",
            Scope.Subgroup: f"subgroup {local // self.geometry.subgroup_size}",
        }
        return f"in {self.name_group(self.group[lane])}, {actor.get(scope) or self.name_invocation(local)}"
