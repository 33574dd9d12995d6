"""The shapes and types of matrices that a device lists."""

from collections.abc import Iterable, Iterator
from math import log2, prod
from typing import NamedTuple

from coopc.analysis.facts import KernelFacts, MatrixCombination
from coopc.analysis.needs import type_needs
from coopc.devices.profile import DeviceProfile, MatrixShape
from coopc.ir.types import CoopMatrix, MatrixUse, Scalar, Scope
from coopc.khronos.vulkan import capability_feature
from coopc.rules.device.limits import lacks, unknown
from coopc.rules.fixes import Proposal, reshape
from coopc.rules.rule import Finding, RuleSet
from coopc.source.diagnostics import Note

RULES = RuleSet()

_FLEXIBLE = "cooperativeMatrixFlexibleDimensions"
_NEAREST_SHOWN = 3
_MESA_MAX_SIZE = 65535


class _Offer(NamedTuple):
    """An entry of the device's lists, or one matrix of it. A flexible offer's sizes may be multiplied."""

    sizes: tuple[int, ...]
    types: tuple[Scalar, ...]
    saturating: bool | None
    scope: Scope
    is_flexible: bool = False

    def closest(self, sizes: tuple[int, ...], limit: int | None) -> "_Offer":
        if not self.is_flexible:
            return self
        counts = [-(-size // step) for size, step in zip(sizes, self.sizes, strict=True)]
        fitted = (
            step * min(count, (limit or step * count) // step) for count, step in zip(counts, self.sizes, strict=True)
        )
        return self._replace(sizes=tuple(fitted))

    def differences(self, wanted: "_Offer") -> int:
        """In anything but size."""
        types = sum(own is not other for own, other in zip(self.types, wanted.types, strict=True))
        return types + (self.saturating not in (None, wanted.saturating)) + 8 * (self.scope is not wanted.scope)

    def distance(self, wanted: "_Offer") -> float:
        return sum(abs(log2(max(own, 1) / max(other, 1))) for own, other in zip(self.sizes, wanted.sizes, strict=True))

    def __str__(self) -> str:
        text = "x".join(map(str, self.sizes))
        if len(self.types) == 1:
            text += f" `{self.types[0]}`"
        else:
            a, b, c, result = self.types
            text += f" `{a} * {b} + {c}" + ("`" if result is c else f" -> {result}`")
        return (
            text
            + (" saturating" if self.saturating else "")
            + (" of workgroup scope" if self.scope is Scope.Workgroup else "")
        )


def _offers(facts: KernelFacts, profile: DeviceProfile) -> Iterator[_Offer]:
    def offer(shape: MatrixShape, is_flexible: bool) -> _Offer:
        return _Offer(shape[:3], shape[3:7], shape.saturating, shape.scope, is_flexible)

    yield from (offer(shape, False) for shape in profile.matrix_shapes or ())
    for shape in () if lacks(profile, _FLEXIBLE) else profile.flexible_shapes or ():
        size = facts.workgroup_size
        if shape.scope is not Scope.Workgroup or size is None or shape.workgroup_invocations == prod(size):
            yield offer(shape, True)


def _roles(offers: Iterable[_Offer], use: MatrixUse) -> Iterator[_Offer]:
    for offer in offers:
        (m, n, k), (a, b, c, result) = offer.sizes, offer.types
        sizes, types = [((m, k), [a]), ((k, n), [b]), ((m, n), [c, result])][use]
        yield from (offer._replace(sizes=sizes, types=(type,), saturating=None) for type in types)


def _matrices(product: MatrixCombination) -> list[tuple[Scalar, int, int, MatrixUse]]:
    m, n, k, a, b, c, result = product[:7]
    accumulator = MatrixUse.MatrixAccumulator
    return [
        (a, m, k, MatrixUse.MatrixA),
        (b, k, n, MatrixUse.MatrixB),
        (c, m, n, accumulator),
        (result, m, n, accumulator),
    ]


def _is_checked(type: CoopMatrix, facts: KernelFacts, profile: DeviceProfile) -> bool:
    """Not if another rule has already refused its scope, its element type or the workgroup."""
    features = [need.name if need.kind == "feature" else capability_feature(need.name) for need, _ in type_needs(type)]
    if type.scope not in (Scope.Subgroup, Scope.Workgroup) or any(lacks(profile, each) for each in features if each):
        return False
    listed = {shape.workgroup_invocations for shape in profile.flexible_shapes or () if shape.scope is Scope.Workgroup}
    total = prod(facts.workgroup_size or ())
    is_odd = total.bit_count() != 1 or total > (profile.workgroup_scope_max_invocations or total)
    return type.scope is Scope.Subgroup or not (listed and is_odd)


def _nearest(wanted: _Offer, offers: Iterable[_Offer], profile: DeviceProfile) -> list[_Offer]:
    fitted = {
        offer.closest(wanted.sizes, profile.max_flexible_dimension)._replace(is_flexible=False): 0 for offer in offers
    }
    return sorted(fitted, key=lambda offer: (offer.differences(wanted), offer.distance(wanted)))


def _question(wanted: _Offer, nearest: list[_Offer], profile: DeviceProfile) -> str | None:
    """What the profile leaves open, if the answer depends on that. Flexible sizes are multiples of the fixed ones."""
    if profile.matrix_shapes is None:
        return "which matrices it offers"
    if nearest and _is_match(nearest[0], wanted):
        return "whether a multiply-add can saturate" if wanted.saturating and nearest[0].saturating is None else None
    if profile.flexible_shapes is None and not lacks(profile, _FLEXIBLE):
        for offer in nearest:
            is_multiple = all(size % step == 0 for size, step in zip(wanted.sizes, offer.sizes, strict=True))
            if is_multiple and not offer._replace(scope=wanted.scope).differences(wanted):
                return f"whether it offers {wanted} as a flexible shape"
    return None


def _is_match(offer: _Offer, wanted: _Offer) -> bool:
    return offer.sizes == wanted.sizes and not offer.differences(wanted)


def _alternatives(wanted: _Offer, nearest: list[_Offer], profile: DeviceProfile) -> str:
    shown = [offer for offer in nearest if offer.differences(wanted) == nearest[0].differences(wanted)][:_NEAREST_SHOWN]
    text = f"; the nearest {'are' if shown[1:] else 'is'} {', '.join(map(str, shown))}" if shown else ""
    limit = profile.max_flexible_dimension
    if limit and max(wanted.sizes) > limit:
        text += (
            f"; no size can exceed {limit} (VUID-RuntimeSpirv-cooperativeMatrixFlexibleDimensionsMaxDimension-10167)"
        )
    return text


def _wanted(product: MatrixCombination) -> _Offer:
    return _Offer(product[:3], product[3:7], product.saturate, product.scope)


def _types_of(product: MatrixCombination, facts: KernelFacts) -> list[CoopMatrix]:
    roles = _matrices(product)
    return [
        type
        for type in facts.matrix_types
        if (type.element, int(type.rows), int(type.columns), type.use) in roles and type.scope is product.scope
    ]


def _resize(facts: KernelFacts, wanted: _Offer, nearest: list[_Offer]) -> Proposal | None:
    """One edit is right only if sizes are all that is wrong, and the kernel has no other product to keep in step."""
    if not nearest or nearest[0].differences(wanted) or len({product[:3] for product in facts.matrix_combinations}) > 1:
        return None
    old, new = wanted.sizes, nearest[0].sizes

    def shape_of(type: CoopMatrix) -> tuple[int, int]:
        own = int(type.rows), int(type.columns)
        rows, columns = [(0, 2), (2, 1), (0, 1)][type.use] if len(old) == 3 else (0, 1)
        return (new[rows], new[columns]) if own == (old[rows], old[columns]) else own

    return reshape(f"Use the shape {'x'.join(map(str, new))}", shape_of)


@RULES.device("device-matrix-product", "error", "amd-rdna3", "VUID-RuntimeSpirv-OpCooperativeMatrixMulAddKHR-10060")
def _product(facts: KernelFacts, profile: DeviceProfile) -> Iterator[Finding]:
    """The device lists no multiply-add of this shape and these types.

    One entry of its list must match the three sizes (MxNxK), all four types, the scope and the saturation. With
    flexible dimensions, the sizes may instead be multiples of an entry's; for workgroup scope, that entry must be for
    the kernel's number of invocations (VUID-RuntimeSpirv-cooperativeMatrixFlexibleDimensions-10166).

    ```
    typealias MatA = CoopMat<half, MemoryScope.Subgroup, 16, {{8|16}}, CoopMatMatrixUse.MatrixA>;
    typealias MatB = CoopMat<half, MemoryScope.Subgroup, {{8|16}}, 16, CoopMatMatrixUse.MatrixB>;
    [numthreads(64, 1, 1)]
    ---
    let sum = coopMatMulAdd<float, false>(MatA(1.0h), MatB(1.0h), MatC(0.0));
    ```
    """
    for product, site in facts.matrix_combinations.items():
        wanted, types = _wanted(product), _types_of(product, facts)
        if not all(_is_checked(type, facts, profile) for type in types):
            continue
        nearest = _nearest(wanted, _offers(facts, profile), profile)
        if question := _question(wanted, nearest, profile):
            yield unknown(site.place, question)
        elif not (nearest and _is_match(nearest[0], wanted)):
            notes = tuple(Note(facts.matrix_types[type].place, f"`{type}` is written here") for type in types)
            if product.scope is Scope.Workgroup and facts.workgroup_size:
                notes += (Note(facts.workgroup_place, "the shapes on offer depend on this size"),)
            message = f"has no multiply-add {wanted}{_alternatives(wanted, nearest, profile)}"
            yield Finding(site.place, message, notes, _resize(facts, wanted, nearest))


@RULES.device("device-matrix-type", "error", "intel-alchemist", "VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10163")
def _type(facts: KernelFacts, profile: DeviceProfile) -> Iterator[Finding]:
    """The device lists no matrix of this shape, type and use.

    Even a matrix that is never multiplied must be the A, B or accumulator of some entry in the device's list, or a
    multiple of a flexible one (VUID-RuntimeSpirv-cooperativeMatrixFlexibleDimensions-10165). Mesa's drivers also
    refuse sizes above 65,535.

    ```
    typealias Sum = CoopMat<float, MemoryScope.Subgroup, {{16, 16|8, 8}}, CoopMatMatrixUse.MatrixAccumulator>;
    ---
    Sum(1.0).Store<CoopMatMatrixLayout.RowMajor>(floats, 0, 16);
    ```
    """
    multiplied = {type for product in facts.matrix_combinations for type in _types_of(product, facts)}
    for type, site in facts.matrix_types.items():
        wanted = _Offer((int(type.rows), int(type.columns)), (type.element,), False, type.scope)
        if profile.is_mesa and max(wanted.sizes) > _MESA_MAX_SIZE:
            yield Finding(site.place, f"uses Mesa, which reads no matrix with a size above {_MESA_MAX_SIZE:,}")
        elif type not in multiplied and _is_checked(type, facts, profile):
            nearest = _nearest(wanted, _roles(_offers(facts, profile), type.use), profile)
            if question := _question(wanted, nearest, profile):
                yield unknown(site.place, question)
            elif not (nearest and _is_match(nearest[0], wanted)):
                message = f"has no `{type.use.name}` of {wanted}{_alternatives(wanted, nearest, profile)}"
                first_use = site.of("first_use")
                notes = (Note(first_use, "it is first used here"),) if first_use != site.place else ()
                yield Finding(site.place, message, notes, None if multiplied else _resize(facts, wanted, nearest))
