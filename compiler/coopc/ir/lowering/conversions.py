"""Conversions of numbers, shapes and pointers, and reinterpretation of bits."""

from collections.abc import Iterator

from coopc.ir import layout
from coopc.ir import types as ir
from coopc.ir.lowering.builder import Builder, member_count, uint, zero
from coopc.ir.nodes import Constant, Value

_WORDS = {8: ir.UINT8, 16: ir.UINT16, 32: ir.UINT32, 64: ir.UINT64}


def scalars_of(builder: Builder, value: Value) -> list[Value]:
    if isinstance(value.type, ir.Scalar):
        return [value]
    return [scalar for member in builder.members(value) for scalar in scalars_of(builder, member)]


def from_scalars(builder: Builder, type: ir.Type, scalars: Iterator[Value]) -> Value:
    if isinstance(type, ir.Scalar):
        return convert(builder, next(scalars), type)
    members = [from_scalars(builder, ir.member_type(type), scalars) for _ in range(member_count(type) or 0)]
    return builder.construct(type, members)


def _shape(type: ir.Type) -> tuple[int, ...]:
    if isinstance(type, ir.Matrix):
        return type.rows, type.columns
    return (type.count,) if isinstance(type, ir.Vector) else ()


def convert(builder: Builder, value: Value, target: ir.Type) -> Value:
    """A longer vector or larger matrix is cut short."""
    source = value.type
    if source is target:
        return value
    if isinstance(source, ir.Pointer) or isinstance(target, ir.Pointer):
        return _convert_pointer(builder, value, target)
    if _shape(source) == _shape(target):
        return builder.operate("convert", target, value)
    if isinstance(target, ir.Matrix) and isinstance(source, ir.Matrix):
        rows = builder.members(value)[: target.rows]
        return builder.construct(target, [convert(builder, row, ir.member_type(target)) for row in rows])
    scalars = scalars_of(builder, value)
    element = ir.element_of(target)
    assert element is not None
    if len(scalars) == 1:
        return builder.splat(target, convert(builder, scalars[0], element))
    if isinstance(target, ir.Matrix) and len(scalars) == target.columns:
        scalars *= target.rows
    return from_scalars(builder, target, iter(scalars))


def _convert_pointer(builder: Builder, value: Value, target: ir.Type) -> Value:
    if isinstance(value, Constant) and not value.value:
        return zero(target)
    if isinstance(value.type, ir.Scalar):
        value = convert(builder, value, ir.UINT64)
    if isinstance(target, ir.Scalar):
        return convert(builder, builder.emit("bitcast", ir.UINT64, value), target)
    return builder.emit("bitcast", target, value)


def _leaves(type: ir.Type, offset: int = 0) -> Iterator[tuple[int, ir.Type]]:
    """Each scalar and pointer, with its place in bits in the natural layout."""
    if isinstance(type, ir.Scalar | ir.Pointer):
        yield offset, type
        return
    rows = ir.Layout("scalar", row_major=True)
    for position in range(member_count(type) or 0):
        member = ir.member_type(type, position)
        start = (
            layout.extent(type, rows).offsets[position]
            if isinstance(type, ir.Struct)
            else position * layout.stride(member, rows)
        )
        yield from _leaves(member, offset + 8 * start)


def _bits(type: ir.Type) -> int:
    return 8 * layout.extent(type, layout.NATURAL).size


def _recast(builder: Builder, value: Value, target: ir.Type) -> Value:
    if value.type is target or ir.BOOL in (value.type, target):
        return convert(builder, value, target)
    return builder.emit("bitcast", target, value)


def reinterpret(builder: Builder, value: Value, target: ir.Type) -> Value:
    """Raises `ValueError` for a type that has no bytes."""
    source = value.type
    is_flat = all(
        isinstance(t, ir.Scalar | ir.Vector | ir.Pointer) and ir.element_of(t) is not ir.BOOL for t in (source, target)
    )
    if source is target or (_bits(source) == _bits(target) and is_flat):
        return _recast(builder, value, target)

    def leaf_values(part: Value) -> list[Value]:
        if isinstance(part.type, ir.Scalar | ir.Pointer):
            return [part]
        return [leaf for member in builder.members(part) for leaf in leaf_values(member)]

    pieces = [(start, leaf) for (start, _), leaf in zip(_leaves(source), leaf_values(value), strict=True)]
    leaves = iter([_assemble(builder, pieces, start, type) for start, type in _leaves(target)])

    def build(type: ir.Type) -> Value:
        if isinstance(type, ir.Scalar | ir.Pointer):
            return next(leaves)
        return builder.construct(type, [build(ir.member_type(type, at)) for at in range(member_count(type) or 0)])

    return build(target)


def _assemble(builder: Builder, pieces: list[tuple[int, Value]], start: int, type: ir.Type) -> Value:
    """The scalar at bit `start`, from the pieces that overlap it."""
    word = _WORDS.get(_bits(type))
    total: Value | None = None
    for offset, piece in pieces:
        if word is None or not -_bits(piece.type) < offset - start < word.bits:
            continue
        if offset == start and _bits(piece.type) == word.bits:
            return _recast(builder, piece, type)
        part = _recast(builder, piece, _WORDS[_bits(piece.type)])
        if offset < start:
            part = builder.operate("shr", part.type, part, uint(start - offset))
        part = convert(builder, part, word)
        if offset > start:
            part = builder.operate("shl", word, part, uint(offset - start))
        total = part if total is None else builder.operate("or", word, total, part)
    return zero(type) if total is None else _recast(builder, total, type)
