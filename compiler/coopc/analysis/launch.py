"""The shape of a workgroup, which turns symbolic sites into concrete ones."""

from collections.abc import Mapping
from functools import lru_cache
from math import prod
from typing import NamedTuple

from coopc.analysis.terms import GROUP_SIZE, WIDTH, Substitution, Term, constant


class Launch(NamedTuple):
    """Subgroups take invocations in the order of their index. `device` is empty unless it decided `width`."""

    size: tuple[int, int, int]
    width: int
    device: str = ""

    @property
    def invocations(self) -> int:
        return prod(self.size)


@lru_cache(maxsize=64)
def bind_launch(launch: Launch) -> Mapping[Term, Term]:
    return {WIDTH: constant(launch.width), **dict(zip(GROUP_SIZE, map(constant, launch.size), strict=True))}


@lru_cache(maxsize=256)
def value_in(launch: Launch, term: Term) -> int | None:
    """Of a term that depends on nothing but the launch."""
    return Substitution(bind_launch(launch))(term).value
