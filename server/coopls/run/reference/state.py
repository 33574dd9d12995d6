"""What outlasts a function call: the state of the whole run, and of one batch of workgroups."""

import numpy as np

from coopc.ir.layout import extent
from coopc.ir.nodes import Constant, Global
from coopc.ir.types import Array, Scope, SpecConstant
from coopc.source.diagnostics import Diagnostic
from coopc.source.spans import Span
from coopls.run.dispatch import Dispatch, RunError
from coopls.run.reference.lanes import Geometry, Lanes
from coopls.run.reference.memory import Address, Descriptors, Memory, layout_of, physical_address
from coopls.run.reference.scalars import Tensor
from coopls.run.reference.shadow import Shadow
from coopls.run.reference.values import Data, constant_data

_START = np.zeros(1, np.int64)


class Run:
    def __init__(self, dispatch: Dispatch, geometry: Geometry) -> None:
        self.dispatch = dispatch
        self.geometry = geometry
        self.findings: dict[tuple[str, Span], Diagnostic] = {}
        self.printed: list[str] = []
        self.unprinted = 0
        self._constants: dict[Constant | SpecConstant, Data] = {}
        allocations = dispatch.allocations
        self.regions = {name: region for region, name in enumerate(allocations, 1)}
        self.memory = Memory(["", *allocations], [0, *(each.data.size for each in allocations.values())])
        if dispatch.measures_reach:
            self.memory.reach = np.zeros_like(self.memory.sizes)
        for name, allocation in allocations.items():
            contents = self.memory.contents(self.regions[name])
            contents[:] = allocation.data
            for offset, target in allocation.pointers:
                contents[offset : offset + 8].view(np.uint64)[0] = physical_address(self.regions[target])

    def constant(self, constant: Constant | SpecConstant) -> Data:
        if (known := self._constants.get(constant)) is None:
            plain = constant if isinstance(constant, Constant) else Constant(constant.type, constant.value)
            known = self._constants[constant] = constant_data(plain, self.geometry)
        return known

    def bound(self, parameter: Global) -> Address | Descriptors:
        names = self.dispatch.bindings.get(parameter)
        if not names:
            raise RunError(f"the kernel uses `{parameter.name}`, but nothing is bound to it")
        regions = np.array([self.regions[name] for name in names])
        pointee = parameter.type.pointee
        if parameter.descriptors:
            assert isinstance(pointee, Array)
            pointee = pointee.element
        for region in regions.tolist():
            self.memory.note_type(region, parameter.type, pointee)
        return Descriptors(self.memory, regions) if parameter.descriptors else Address(self.memory, regions, _START)


class Groupshared:
    """The groupshared variables of a batch, each made when it is first used."""

    def __init__(self, geometry: Geometry, groups: int) -> None:
        self._geometry = geometry
        self._groups = groups
        self._memories: dict[Global, Memory] = {}
        self._is_released = self._is_signalled = False

    def address(self, variable: Global, lanes: Lanes) -> Address:
        if (memory := self._memories.get(variable)) is None:
            size = groupshared_bytes(variable)
            memory = self._memories[variable] = Memory([variable.name] * self._groups, [size] * self._groups)
            memory.shadow = Shadow(memory, self._geometry.subgroups)
            for region in range(self._groups):
                memory.note_type(region, variable.type, variable.type.pointee)
        return Address(memory, lanes.group, _START)

    def synchronise(self, scope: Scope, members: Tensor) -> None:
        for memory in self._memories.values():
            assert memory.shadow
            memory.shadow.synchronise(scope, members)

    def note_atomic(self) -> None:
        self._is_signalled = self._is_released

    def note_fence(self) -> None:
        """A fence, an atomic and another fence can hand data over. Who took part is not followed, so all count."""
        if self._is_signalled:
            self.synchronise(Scope.Workgroup, np.arange(self._groups))
        self._is_released, self._is_signalled = True, False


def groupshared_bytes(variable: Global) -> int:
    return extent(variable.type.pointee, layout_of(variable.type)).size
