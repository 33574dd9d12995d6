import pytest

from coopls.ide.signatures import signature_help
from ide.marked import TILES, Marked

PRELUDE = (
    TILES
    + """
struct Pair { int first; float second; }
struct Box { __init(int size) {} float scaled(float by, float bias = 0.5) { return by; } }
void put(int count) {}
void put(Pair pair, int count) {}
void put(float3 vector, float scale) {}
T pick<T : IFloat, let N : int>(T value) { return value; }
ByteAddressBuffer bytes;
"""
)


def active(code):
    """The active signature, with the active parameter between « and »."""
    found = signature_help(*Marked(PRELUDE + code).at)
    if found is None:
        return None
    label = found.signatures[found.active].label
    marked = [f"«{text}»" if at == found.parameter else text for at, text in enumerate(label.parameters)]
    return str(label._replace(parameters=marked))


@pytest.mark.parametrize(
    ("code", "signature"),
    [
        ("void f() { put($0) }", "void put(«int count»)"),
        ("void f(Pair p) { put(p, $0", "void put(Pair pair, «int count»)"),
        ("void f(Pair p) { put(p$0, 1); }", "void put(«Pair pair», int count)"),
        ("void f(float3 v) { put(v, $0); }", "void put(float3 vector, «float scale»)"),
        ("void f(float3 v) { put(max(v, v), (1 + $0", "void put(float3 vector, «float scale»)"),
        ("void f(Pair p) { put(p, p.first < 2 ? $0", "void put(Pair pair, «int count»)"),
        ("void f(Box b) { put(b.scaled(1, $0)); }", "float Box.scaled(float by, «float bias = 0.5»)"),
        ("void f() { Box($0 }", "Box(«int size»)"),
        ("void f() { Pair(1, $0 }", "Pair(int first, «float second»)"),
        ("void f() { float3(1, 2, $0 }", "float3(float x, float y, «float z»)"),
        ("void f() { pick<float, $0 }", "pick<T : IFloat, «let N : int»>"),
        ("void f() { pick<float, 2>($0 }", "float pick<float, 2>(«float value»)"),
        ("StructuredBuffer<CoopVec<half, $0", "CoopVec<T, «let N : int»>"),
        ("void f() { put(1); $0 }", None),
        ("void f() { put(1)$0; }", None),
        ("void f() { if ($0) {} }", None),
        ("void put($0) {}", None),
    ],
)
def test_the_active_signature(code, signature):
    assert active(code) == signature


def test_a_built_in_is_chosen_by_the_arguments_so_far():
    found = active("void f() { A.Load<linalg.CoopMatMatrixLayout.RowMajor>(bytes, $0 }")
    assert found.endswith("Load<RowMajor>(ByteAddressBuffer memory, «uint element», uint stride)")
