"""Quick fixes. A rule proposes one, and it is worked out later against today's text, where it may prove unsafe."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from coopc.analysis.footprints import MATRIX_ACCESSES, element_size, moved_type
from coopc.ir.call_graph import callers
from coopc.ir.layout import round_up
from coopc.ir.nodes import Function, FunctionKey, IrDatabase, Op, operations
from coopc.ir.types import CoopMatrix, Interpretation, MatrixLayout, Scope
from coopc.rules.operands import memory_layout, number, product_line_bytes
from coopc.source.diagnostics import Edit, Fix
from coopc.source.spans import Span

_ENUM_NAMES = {MatrixLayout: "CoopVecMatrixLayout", Interpretation: "CoopVecComponentType", Scope: "MemoryScope"}
_NUMBER = re.compile(r"\d+[uU]?")


class Editor(NamedTuple):
    db: IrDatabase
    root: FunctionKey

    def functions(self) -> Iterator[Function]:
        return map(self.db.function, callers(self.db, self.root))

    def is_number(self, span: Span) -> bool:
        return bool(_NUMBER.fullmatch(self.db.source_text(span)))


Proposal = Callable[[Editor], Fix | None]


def _spelling(value: bool | int | IntEnum) -> str:
    if isinstance(value, IntEnum):
        return f"{_ENUM_NAMES[type(value)]}.{value.name}"
    return str(value).lower()


def set_arguments(op: Op, title: str, **values: bool | int | IntEnum) -> Proposal | None:
    """None unless each argument has a place of its own, as it has not inside the built-in library."""
    edits = tuple(Edit(op.span_of(name), _spelling(value)) for name, value in values.items())
    if len({op.span, *(edit.place for edit in edits)}) <= len(edits):
        return None
    return lambda editor: Fix(title, edits)


def set_argument(op: Op, name: str, value: bool | int | IntEnum) -> Proposal | None:
    return set_arguments(op, f"Use `{_spelling(value)}`", **{name: value})


def flip_layout(op: Op) -> Proposal | None:
    """The transpose of a row-major matrix is the same bytes, read as column-major."""
    flipped = MatrixLayout.ColumnMajor if memory_layout(op) is MatrixLayout.RowMajor else MatrixLayout.RowMajor
    title, line = f"Read it as `{flipped.name}` without transposing", product_line_bytes(op) or 0
    if 0 < (number(op, "matrixStride") or 0) < line:
        stride = round_up(line, 16)
        return set_arguments(
            op, f"{title}, with stride {stride}", memoryLayout=flipped, transpose=False, matrixStride=stride
        )
    return set_arguments(op, title, memoryLayout=flipped, transpose=False)


def _matrix_mentions(editor: Editor) -> dict[tuple[Span, ...], set[CoopMatrix]]:
    """A generic function's mention stands for a type in each of its specialisations."""
    found: dict[tuple[Span, ...], set[CoopMatrix]] = {}
    for function in editor.functions():
        for mention in function.mentions:
            if isinstance(mention.type, CoopMatrix) and len(mention.arguments) == 5:
                found.setdefault(mention.arguments, set()).add(mention.type)
    return found


def rescope(old: Scope, new: Scope) -> Proposal:
    """Changes every matrix of a scope at once, since a product's operands must agree."""

    def fix(editor: Editor) -> Fix | None:
        mentions = _matrix_mentions(editor)
        spans = [arguments[1] for arguments, types in mentions.items() if any(each.scope is old for each in types)]
        if spans and all(editor.db.source_text(span).endswith(old.name) for span in spans):
            return Fix(f"Use `{_spelling(new)}`", tuple(Edit(span, _spelling(new)) for span in spans))
        return None

    return fix


def reshape(title: str, shape_of: Callable[[CoopMatrix], tuple[int, int]]) -> Proposal:
    """Resizes every matrix at once, and widens the strides that would no longer suit its rows."""

    def fix(editor: Editor) -> Fix | None:
        sizes: set[tuple[Span, int]] = set()
        for arguments, types in _matrix_mentions(editor).items():
            for type in types:
                pairs = zip(arguments[2:4], (type.rows, type.columns), shape_of(type), strict=True)
                sizes.update((span, new) for span, old, new in pairs if int(old) != new)
        if not sizes:
            return None
        for function in editor.functions():
            for op in operations(function.body):
                if op.code in MATRIX_ACCESSES and (stride := _new_stride(op, shape_of)):
                    sizes.add((op.span_of("stride"), stride))
        if len(dict(sizes)) < len(sizes) or not all(editor.is_number(span) for span, _ in sizes):
            return None
        ordered = sorted(sizes, key=lambda size: (str(size[0].owner), size[0].first))
        return Fix(title, tuple(Edit(span, str(size)) for span, size in ordered))

    return fix


def _new_stride(op: Op, shape_of: Callable[[CoopMatrix], tuple[int, int]]) -> int | None:
    matrix, stride, unit = moved_type(op), number(op, "stride"), element_size(op)
    if not (isinstance(matrix, CoopMatrix) and stride and unit):
        return None
    line = shape_of(matrix)[number(op, "layout") == MatrixLayout.RowMajor] * matrix.element.bits // 8
    is_suitable = stride * unit >= line and stride * unit % min(line, 16) == 0
    return None if is_suitable else -(-line // unit)


def insert_statement(title: str, text: str, inside: Span) -> Proposal:
    """Puts `text` before the statement that holds `inside`, which may be the test of a loop or an `if`."""

    def fix(editor: Editor) -> Fix | None:
        def token(index: int) -> str:
            return editor.db.source_text(Span(inside.owner, index, index))

        start = inside.first
        if token(start - 1) in ("(", ";") and (opening := _enclosing_parenthesis(token, start)):
            start = opening
        while start > 0 and token(start - 1) not in ("{", "}", ";"):
            start -= 1
        # An `else`, a label or the tail of a `do` loop cannot be parted from what precedes it.
        is_tail = token(start) == "while" and token(inside.last + 2) == ";"
        if is_tail or token(start) in ("else", "case", "default", ")") or _enclosing_parenthesis(token, start):
            return None
        return Fix(title, (Edit(Span(inside.owner, start, start), text, "line_before"),))

    return fix


def _enclosing_parenthesis(token: Callable[[int], str], start: int) -> int | None:
    depth = 0
    for index in range(start - 1, 0, -1):
        text = token(index)
        depth += (text == ")") - (text == "(")
        if depth < 0 or text in ("{", "}"):
            return index if depth < 0 else None
    return None
