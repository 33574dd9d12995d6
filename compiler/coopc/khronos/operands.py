"""Matches the operands of a written instruction to the grammar, for checking, capability inference and encoding."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from coopc.khronos import grammar

TRUNCATE = grammar.Entry("__truncate", -1, ("IdResultType", "IdResult", "IdRef", "IdRef"), (), ())
INSTRUCTION_SETS = {"glsl450": grammar.GLSL, "debugPrintf": grammar.DEBUG_PRINTF}
ID_WORDS = ("result", "__entryPoint", *INSTRUCTION_SETS)

_PRINTF = grammar.Entry("DebugPrintf", 1, ("IdRef", "IdRef*"), (), ())
_ENUMERATIONS_OF_IDS = {"IdScope": "Scope", "IdMemorySemantics": "MemorySemantics"}
_DESCRIPTIONS = {
    "IdResultType": "a result type, such as `$$uint`",
    "IdResult": "a result, such as `%name` or `result`",
    "IdRef": "an id, such as `$value` or `%name`",
    "IdScope": "a scope, such as `Subgroup`",
    "IdMemorySemantics": "memory semantics, such as `AcquireRelease`",
    "LiteralString": "a string",
    "LiteralExtInstInteger": "the name of an extended instruction",
    "LiteralSpecConstantOpInteger": "an opcode",
}


class Written(NamedTuple):
    """A `number` without a value is a constant expression that has not been evaluated yet."""

    kind: Literal["id", "word", "number", "string"]
    value: str | int | float | None = None


class Slot(NamedTuple):
    """The grammar's kind for an operand, with the number that it spells and the enumerants in that number."""

    kind: str
    number: int | float | None = None
    enumerants: tuple[grammar.Entry, ...] = ()


class Mismatch(Exception):
    """`index` is that of the operand at fault, or `None` if one is missing."""

    def __init__(self, index: int | None, message: str) -> None:
        super().__init__(message)
        self.index = index


def instruction(opcode: str) -> grammar.Entry | None:
    if opcode == TRUNCATE.name:
        return TRUNCATE
    return grammar.entry("Op", opcode) if opcode in grammar.names("Op") else None


def suggestion(word: str, choices: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, choices, n=1)
    return f"; did you mean `{close[0]}`?" if close else ""


def match_operands(opcode: grammar.Entry, operands: Sequence[Written]) -> list[Slot]:
    """A slot for each operand, or fewer if an unevaluated constant decides what follows. Raises `Mismatch`."""
    expected = list(opcode.operands)
    slots: list[Slot] = []
    for index, operand in enumerate(operands):
        if not expected:
            raise Mismatch(
                index, f"`{opcode.name}` takes {index} operand{'s' * (index != 1)} here, not {len(operands)}"
            )
        kind, *rest = grammar.parts(expected[0].rstrip("?*"))
        expected[: not expected[0].endswith("*")] = rest
        if operand == ("number", None) and not kind.startswith(("Id", "LiteralInteger", "LiteralContext")):
            return slots
        slot = _match(kind, operand, index, operands)
        slots.append(slot)
        if kind == "LiteralExtInstInteger":
            expected = list(slot.enumerants[0].operands) if slot.enumerants else ["IdRef*"]
        elif kind == "LiteralSpecConstantOpInteger":
            expected = list(slot.enumerants[0].operands[2:])
        elif kind == "LiteralContextDependentNumber":
            expected = ["LiteralInteger?"]  # the high word of a 64-bit number
        elif not kind.startswith(("Id", "Literal")):
            expected[:0] = [parameter for enumerant in slot.enumerants for parameter in enumerant.operands]
    if expected and expected[0][-1] not in "?*":
        raise Mismatch(None, f"`{opcode.name}` needs another operand: {_describe(expected[0])}")
    return slots


def _describe(kind: str) -> str:
    return _DESCRIPTIONS.get(kind, "a number" if kind.startswith("Literal") else f"a `{kind}` enumerant")


def _match(kind: str, operand: Written, index: int, operands: Sequence[Written]) -> Slot:
    value = operand.value
    wrong_kind = Mismatch(index, f"this operand must be {_describe(kind)}")
    if operand.kind == "id" or (operand.kind == "word" and value in ID_WORDS):
        if not kind.startswith("Id"):
            raise wrong_kind
        return Slot(kind)
    if operand.kind == "string":
        if kind not in ("LiteralString", "IdRef"):
            raise wrong_kind
        return Slot(kind)
    if kind in ("IdResult", "IdResultType", "LiteralString"):
        raise wrong_kind
    if kind == "LiteralExtInstInteger":
        return _extended_instruction(operands[index - 1].value, operand, index)
    enumeration = "Op" if kind == "LiteralSpecConstantOpInteger" else _ENUMERATIONS_OF_IDS.get(kind, kind)
    if isinstance(value, str):
        value = _word_value(enumeration, value, index)
    if value is None or kind in ("LiteralContextDependentNumber", "LiteralFloat"):
        return Slot(kind, value)
    if not isinstance(value, int) or not 0 <= value <= 0xFFFFFFFF:
        raise Mismatch(index, "this operand must be an integer from 0 to 0xFFFFFFFF")
    if enumeration not in grammar.kinds():
        return Slot(kind, value)
    enumerants = grammar.enumerants_in(enumeration, value)
    if enumerants is None:
        raise Mismatch(index, f"{value} is not a value of `{enumeration}`")
    return Slot(kind, value, tuple(enumerants))


def _extended_instruction(instruction_set: object, operand: Written, index: int) -> Slot:
    kind, value = "LiteralExtInstInteger", operand.value
    if instruction_set == "debugPrintf" and value in (_PRINTF.name, _PRINTF.value):
        return Slot(kind, _PRINTF.value, (_PRINTF,))
    if instruction_set not in INSTRUCTION_SETS and isinstance(value, int):
        return Slot(kind, value)
    if isinstance(value, str):
        value = _word_value(grammar.GLSL, value.removeprefix("GLSLstd450"), index)
    found = grammar.by_value(grammar.GLSL, value) if isinstance(value, int) else None
    if found is None or instruction_set == "debugPrintf":
        raise Mismatch(index, f"{operand.value} is not an instruction of `{instruction_set}`")
    return Slot(kind, found.value, (found,))


def _word_value(kind: str, word: str, index: int) -> int:
    """Each part of `A|B` is a number, an enumerant of `kind`, or any enumerant with its kind as a prefix."""
    total = 0
    for part in map(str.strip, word.split("|")):
        value = _integer(part) if part[:1].isdigit() else _enumerant(kind, part)
        if value is None and kind in grammar.kinds():
            raise Mismatch(index, f"`{kind}` has no `{part}`{suggestion(part, grammar.names(kind))}")
        if value is None:
            raise Mismatch(index, f"`{part}` is not a SPIR-V name; write `${part}` for a value, or `%{part}` for an id")
        total |= value
    return total


def _integer(text: str) -> int | None:
    try:
        return int(text.rstrip("uUlL"), 0)
    except ValueError:
        return None


def _enumerant(kind: str, word: str) -> int | None:
    candidates = [(kind, word), (kind, word.removeprefix(kind)), (kind, f"Op{word}")]
    if kind not in grammar.kinds():
        candidates += [(prefix, word.removeprefix(prefix)) for prefix in grammar.kinds() if word.startswith(prefix)]
    return next((grammar.value(*found) for found in candidates if found[1] in grammar.names(found[0])), None)
