"""The term that a constant, or an operation without side effects, stands for."""

from functools import lru_cache

from coopc.analysis.terms import (
    ARITHMETIC,
    GROUP_ID,
    GROUP_SIZE,
    LANE_DATA,
    ONE,
    THREAD,
    UNKNOWN,
    WIDTH,
    ZERO,
    Term,
    all_of,
    constant,
    extract,
    is_integral,
    is_record,
    make,
    member_types,
    members,
    negate,
    node,
)
from coopc.ir.nodes import Constant, Op
from coopc.ir.operations import OPERATIONS
from coopc.ir.types import BOOL, UINT32, CoopMatrix, MatrixUse, Scope, SpecConstant, Type, Vector, element_of

_FOLDS = ("wave_sum", "wave_product", "wave_min", "wave_max", "wave_and", "wave_or", "wave_xor")
_VOTES = ("wave_all", "wave_any", "wave_all_equal", "wave_ballot")
_BUTTERFLIES = ("add", "mul", "min", "max", "and", "or", "xor")
_UINT3 = Vector(UINT32, 3)


def _uint(code: str, a: Term, b: Term) -> Term:
    return make(code, UINT32, a, b)


_PLANE = _uint("mul", GROUP_SIZE[0], GROUP_SIZE[1])
_TOTAL = _uint("mul", _PLANE, GROUP_SIZE[2])
_LANE = _uint("rem", THREAD, WIDTH)
_LOCAL_ID = (
    _uint("rem", THREAD, GROUP_SIZE[0]),
    _uint("rem", _uint("div", THREAD, GROUP_SIZE[0]), GROUP_SIZE[1]),
    _uint("div", THREAD, _PLANE),
)
_GLOBAL_ID = tuple(_uint("add", _uint("mul", GROUP_ID[axis], GROUP_SIZE[axis]), _LOCAL_ID[axis]) for axis in range(3))
_SYSTEM_VALUES = {
    "LocalInvocationIndex": THREAD,
    "LocalInvocationId": node("construct", _UINT3, _LOCAL_ID),
    "GlobalInvocationId": node("construct", _UINT3, _GLOBAL_ID),
    "WorkgroupId": node("construct", _UINT3, GROUP_ID),
    "WorkgroupSize": node("construct", _UINT3, GROUP_SIZE),
    "SubgroupSize": WIDTH,
    "SubgroupLocalInvocationId": _LANE,
    "SubgroupId": _uint("div", THREAD, WIDTH),
    "NumSubgroups": _uint("div", _uint("add", _TOTAL, _uint("sub", WIDTH, ONE)), WIDTH),
    **{f"Subgroup{relation}Mask": LANE_DATA for relation in ("Eq", "Ge", "Gt", "Le", "Lt")},
}


@lru_cache(maxsize=1024)
def constant_term(value: Constant) -> Term:
    if isinstance(value.value, int):
        return constant(int(value.value))
    if isinstance(value.value, tuple):
        return node("construct", value.type, tuple(map(constant_term, value.value)))
    if value.value is None and is_record(value.type):
        zeros = (Constant(kind, 0 if is_integral(kind) else None) for kind in member_types(value.type))
        return node("construct", value.type, tuple(map(constant_term, zeros)))
    return node("literal", value.type, (), value)


def is_placeholder(size: int | SpecConstant) -> bool:
    """Specialization constants that the host always sets are commonly given the default 0 or 1."""
    if not isinstance(size, SpecConstant):
        return False
    return any(map(is_placeholder, size.operands)) if size.operation else size.value in (0, 1)


def spec_constant_term(value: SpecConstant) -> Term:
    if is_placeholder(value) or not is_integral(value.type):
        return node("literal", value.type, (), value)
    return constant(int(value))


@lru_cache(maxsize=256)
def components_per_lane(matrix: CoopMatrix) -> Term:
    """The most that `GetLength()` can be. A and B matrices may be repeated in every 16 lanes, and in every subgroup."""
    if is_placeholder(matrix.rows) or is_placeholder(matrix.columns):
        return UNKNOWN
    if matrix.use is not MatrixUse.MatrixAccumulator:
        lanes = _uint("min", WIDTH, constant(16))
    else:
        lanes = _TOTAL if matrix.scope is Scope.Workgroup else WIDTH
    return _uint("add", _uint("div", constant(int(matrix.rows) * int(matrix.columns) - 1), lanes), ONE)


def meaning(op: Op, operands: tuple[Term, ...]) -> Term:
    code, type = op.code, op.type
    if code == "system_value":
        return _SYSTEM_VALUES.get(op.text) or node(code, type, (), op.text)
    if code == "undefined":
        return UNKNOWN
    if code == "non_uniform":
        return operands[0]
    if code == "matrix_length":
        matrix = op.operands[0].type
        return components_per_lane(matrix) if isinstance(matrix, CoopMatrix) else UNKNOWN
    if code.startswith("wave_"):
        return _wave(op, operands)
    if code.startswith("atomic_"):
        return node("load", type, operands) if code == "atomic_load" else LANE_DATA
    if code in _BUTTERFLIES and (shuffled := _butterfly_input(*operands)):
        return node("wave", type, (shuffled,))
    if code in ("any", "all"):
        flags = members(operands[0], op.operands[0].type) if is_record(op.operands[0].type) else operands
        return all_of(flags) if code == "all" else negate(all_of(map(negate, flags)))
    if isinstance(type, Vector) and (parts := _components(op, type, operands)):
        return node("construct", type, parts)
    return _scalar(op, type, operands)


def _scalar(op: Op, type: Type, operands: tuple[Term, ...]) -> Term:
    code = op.code
    if code in ARITHMETIC or code == "bitcast":
        source = element_of(op.operands[-1].type)
        if code == "convert" and is_integral(type) and _is_float_division(operands[0]):
            return node("wave", type, operands)  # as in `uint(tid / 32.0)`, which is not followed exactly
        if code != "select" and not (source and is_integral(source)):
            return node("inexact", type, operands, code)
        if code == "bitcast" and source is not None and is_integral(type) and op.operands[0].type is source:
            code = "convert"
    # A division remembers its place, to be blamed if a subgroup turns out wider than the divisor.
    is_division = code in ("div", "shr", "and") and type is not BOOL
    return make(code, type, *operands, payload=op.span if is_division else None)


def _is_float_division(term: Term) -> bool:
    return term.code == "floor" or (term.code == "inexact" and term.payload == "div")


def _components(op: Op, type: Vector, operands: tuple[Term, ...]) -> tuple[Term, ...]:
    if op.code == "splat":
        return operands * type.count
    if op.code == "shuffle":
        return tuple(extract(operands[0], index, type.element) for index in operands[1:])
    if OPERATIONS[op.code].is_elementwise or (op.code == "select" and op.operands[0].type is not BOOL):
        columns = [
            members(term, value.type) if isinstance(value.type, Vector) else [term] * type.count
            for term, value in zip(operands, op.operands, strict=True)
        ]
        return tuple(_scalar(op, type.element, parts) for parts in zip(*columns, strict=True))
    return ()


def _wave(op: Op, operands: tuple[Term, ...]) -> Term:
    """`wave` is some value that a subgroup agrees on; `wave_read` is the first operand's in the lane that follows."""
    code = op.code
    if code == "wave_elect":
        return make("eq", BOOL, _LANE, ZERO)
    if code in ("wave_read_first", "wave_broadcast", "wave_shuffle"):
        lane = operands[1] if operands[1:] else ZERO
        if not isinstance(op.type, Vector):
            return node("wave_read", op.type, (operands[0], lane))
        parts = (node("wave_read", op.type.element, (part, lane)) for part in members(operands[0], op.type))
        return node("construct", op.type, tuple(parts))
    if code in _VOTES or (code in _FOLDS and operands[1:] == (ZERO,)):
        return node("wave", op.type, operands[:1], code)
    if code == "wave_rotate" or operands[1:] == (ZERO,):
        return node(code, op.type, operands)
    return UNKNOWN if code == "wave_match" or operands[1] is ZERO else LANE_DATA


def _butterfly_input(a: Term, b: Term) -> Term | None:
    """`x + WaveReadLaneAt(x, lane ^ n)` is a step of a reduction written out, after which the lanes agree."""
    for own, other in ((a, b), (b, a)):
        if other.code in ("wave_read", "wave_rotate") and other.operands[0] is own and own.atoms:
            is_broadcast = other.code == "wave_read" and other.operands[1].code == "constant"
            return None if is_broadcast else own
    return None
