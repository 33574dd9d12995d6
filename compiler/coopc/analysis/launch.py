"""The shape of a workgroup, which turns symbolic sites into concrete ones."""

from math import prod
from typing import NamedTuple

from coopc.analysis.terms import GROUP_SIZE, WIDTH, Term, constant


class Launch(NamedTuple):
    """Subgroups take invocations in the order of their index. `device` is empty unless it decided `width`."""

    size: tuple[int, int, int]
    width: int
    device: str = ""

    @property
    def invocations(self) -> int:
        return prod(self.size)

    def bindings(self) -> dict[Term, Term]:
        return {WIDTH: constant(self.width), **dict(zip(GROUP_SIZE, map(constant, self.size), strict=True))}
