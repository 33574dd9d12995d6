"""The operands and types that each IR operation must have."""

import re
from functools import cache

from coopc.ir.layout import member_pointer
from coopc.ir.nodes import Constant, Function, Op, Parameter, Variable
from coopc.ir.operations import OPERATIONS
from coopc.ir.types import (
    BOOL,
    INTEGERS,
    UINT32,
    VOID,
    Array,
    Bytes,
    CoopMatrix,
    CoopVector,
    Matrix,
    Pointer,
    Scalar,
    SpecConstant,
    Struct,
    Type,
    Vector,
    element_of,
    member_type,
)

PREDICATES = ("eq", "ne", "lt", "le", "gt", "ge", "isnan", "isinf")
_BIT_COUNTS = ("countbits", "firstbithigh", "firstbitlow")
_COMPOSITES = Vector | Matrix | Array | Struct | CoopVector | CoopMatrix


def operation_fault(op: Op, callee: Function | None) -> str | None:
    if op.code not in OPERATIONS:
        return "there is no such operation"
    return _operand_fault(op) or _type_fault(op, [operand.type for operand in op.operands], callee)


@cache
def _name_pattern(code: str) -> re.Pattern[str]:
    repeats = [("*" if "*" in each else "?" if "?" in each else "", each) for each in OPERATIONS[code].operands]
    return re.compile("".join(f"(?:{each.rstrip('!?*')} ){repeat}" for repeat, each in repeats))


def _operand_fault(op: Op) -> str | None:
    declared = OPERATIONS[op.code].operands
    required = [each for each in declared if "?" not in each and "*" not in each]
    has_rest = any("*" in each for each in declared)
    if len(op.operands) < len(required) or (len(op.operands) > len(declared) and not has_rest):
        return f"its operands are `{' '.join(declared)}`"
    if any(each and len(each) != len(op.operands) for each in (op.names, op.operand_spans)):
        return "`names` or `operand_spans` is not as long as `operands`"
    is_read_by_name = op.code.startswith(("matrix_", "vector_")) or (not has_rest and len(op.operands) > len(required))
    if is_read_by_name and not _name_pattern(op.code).fullmatch("".join(f"{name} " for name in op.names)):
        return f"its operands are named `{' '.join(op.names)}`, not `{' '.join(declared)}`"
    constants = {each.rstrip("!?*") for each in declared if "!" in each}
    names = op.names if is_read_by_name else [each.rstrip("!?*") for each in declared]
    for name, operand in zip(names, op.operands, strict=False):
        if name in constants and not isinstance(operand, Constant | SpecConstant):
            return f"`{name}` is not a constant"
    return None


def _shape(type: Type) -> object:
    if isinstance(type, CoopMatrix):
        return type.scope, type.rows, type.columns
    return (type.__class__, type.count) if isinstance(type, Vector | CoopVector) else None


def _unless(is_right: object, fault: str) -> str | None:
    return None if is_right else fault


def _elementwise_fault(code: str, result: Type, types: list[Type]) -> str | None:
    if not all(isinstance(type, Scalar | Vector | CoopMatrix | CoopVector | Pointer) for type in (result, *types)):
        return "it works on scalars, vectors and cooperative types"
    if any(_shape(type) != _shape(result) for type in types):
        return "the shapes differ"
    if code == "convert" or code in _BIT_COUNTS:
        return None
    if code in PREDICATES:
        return _unless(len(set(types)) == 1 and element_of(result) is BOOL, "it takes one type and gives bools")
    return _unless(set(types[:1] if code in ("shl", "shr") else types) == {result}, "the types differ")


def _members(type: Type) -> list[Type] | None:
    if isinstance(type, Struct):
        return [field.type for field in type.fields]
    if isinstance(type, Vector | Array | CoopVector):
        return [type.element] * int(type.count or 0)
    return [member_type(type)] * type.rows if isinstance(type, Matrix) else None


def _member_fault(op: Op, whole: Type) -> str | None:
    source, index = op.operands
    if not isinstance(whole, _COMPOSITES) or element_of(index.type) is not index.type:
        return "it takes a composite and a scalar index"
    is_fixed = isinstance(whole, Struct) or (op.code == "extract" and not isinstance(whole, Vector))
    number = index.value if isinstance(index, Constant) and isinstance(index.value, int) else None
    if is_fixed and number is None:
        return "the index is not a constant"
    if isinstance(whole, Struct) and number not in range(len(whole.fields)):
        return "there is no such field"
    expected = (
        member_pointer(source.type, number or 0)
        if isinstance(source.type, Pointer)
        else member_type(whole, number or 0)
    )
    return _unless(op.type is expected, f"it should give {expected!r}")


def _call_fault(op: Op, types: list[Type], callee: Function | None) -> str | None:
    if callee is None:
        return "it has no callee"
    expected, result = types, op.type
    if op.code != "call":
        captures = [type for name, type in zip(op.names, types, strict=True) if name == "captures"]
        elements = [member_type(type) for name, type in zip(op.names, types, strict=True) if name == "matrix"]
        expected = [*([UINT32, UINT32] if op.code == "matrix_map" else elements), *elements, *captures]
        result = elements[0]
    for argument in op.operands:
        is_address = isinstance(argument.type, Pointer) and argument.type.space != "PhysicalStorageBuffer"
        if is_address and not isinstance(argument, Variable | Parameter):
            return "it passes a pointer that is not to a whole variable"
    signature = [parameter.type for parameter in callee.parameters]
    described = f"({', '.join(map(str, signature))}) -> {callee.result}"
    return _unless(signature == expected and callee.result is result, f"the callee is `{described}`")


def _type_fault(op: Op, types: list[Type], callee: Function | None) -> str | None:
    code, result = op.code, op.type
    if OPERATIONS[code].is_elementwise:
        return _elementwise_fault(code, result, types)
    match code, types:
        case "call" | "matrix_map" | "matrix_reduce", _:
            return _call_fault(op, types, callee)
        case "select", [condition, a, b]:
            is_condition = condition is BOOL or (element_of(condition) is BOOL and _shape(condition) == _shape(result))
            return _unless(is_condition and a is b is result, "it chooses between values of its type by a bool")
        case "construct", _:
            return _unless(_members(result) == types, "it takes exactly the members")
        case "splat", [value]:
            return _unless(isinstance(result, _COMPOSITES) and element_of(result) is value, "it takes the element type")
        case "scale", [value, factor]:
            return _unless(value is result and element_of(value) is factor, "it takes a value and its element type")
        case "extract", [whole, _]:
            return _member_fault(op, whole)
        case "access", [Pointer(pointee=whole), _]:
            return _member_fault(op, whole)
        case "shuffle", [Vector(element=element), *indexes]:
            return _unless(result is Vector(element, len(indexes)), "it gives one component for each index")
        case "offset_pointer", [Pointer(space="PhysicalStorageBuffer") as pointer, count]:
            return _unless(pointer is result and count in INTEGERS, "it moves a pointer by an integer")
        case "load" | "atomic_load", [Pointer(pointee=pointee), *_]:
            return _unless(pointee is result, "it gives the pointee")
        case "store" | "atomic_store", [Pointer(pointee=pointee), value, *_]:
            return _unless(pointee is value and result is VOID, "it takes the pointee and gives nothing")
        case _, [Pointer(pointee=pointee), *values] if code.startswith("atomic_"):
            return _unless({*values, result} == {pointee}, "it takes and gives the pointee")
        case "bytes_load" | "bytes_store" | "bytes_pointer", [Pointer(pointee=Bytes()), offset, *_]:
            return _unless(offset in INTEGERS, "the offset is not an integer")
        case "matrix_mul_add", [CoopMatrix() as a, CoopMatrix() as b, CoopMatrix() as c, _]:
            fits = (a.rows, a.columns, b.columns) == (c.rows, b.rows, c.columns) and _shape(c) == _shape(result)
            return _unless(fits, "the shapes do not fit")
    is_covered = code in ("access", "shuffle", "offset_pointer", "load", "store", "matrix_mul_add")
    return _unless(not is_covered and not code.startswith(("atomic_", "bytes_")), "an operand is of the wrong kind")
