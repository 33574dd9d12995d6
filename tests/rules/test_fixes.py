"""Each quick fix, applied: the report goes, no other comes, and the text is what a person would write."""

import pytest

from support.mistakes import fixed, kernel, reports

TILE = "groupshared half tile[256];\n"
PRODUCT = "let y = coopVecMatMul<half, 16>(CoopVec<half, 12>(1.0h), F16, data, 0, F16, {});"
PITCHED = """
static const uint Pitch = {};
groupshared half tile[16 * Pitch];
---
let a = MatA.Load<ROWS>(tile, 0, Pitch);
"""
SHAPES = """
typealias A = CoopMat<half, MemoryScope.{scope}, {m}, {k}, CoopMatMatrixUse.MatrixA>;
typealias B = CoopMat<half, MemoryScope.{scope}, {k}, {n}, CoopMatMatrixUse.MatrixB>;
typealias C = CoopMat<float, MemoryScope.{scope}, {m}, {n}, CoopMatMatrixUse.MatrixAccumulator>;
---
let sum = coopMatMulAdd<float, false>(A.Load<ROWS>(halves, 0, {pitch}), B(1.0h), C(0.0));
"""


def shapes(m, n, k, pitch=32, scope="Subgroup"):
    return SHAPES.format(m=m, n=n, k=k, pitch=pitch, scope=scope)


def case(before, after, **settings):
    return before, after, settings


CASES = {
    "nearest-shape": case(shapes(12, 20, 7), shapes(16, 16, 16), devices=["amd-rdna3"]),
    "flexible-shape": case(shapes(30, 60, 16), shapes(32, 64, 16), devices=["nvidia-h200"]),
    "shape-and-stride": case(shapes(8, 8, 8, pitch=8), shapes(16, 16, 16, pitch=16), targets=["cuda"]),
    "metal-shape": case(shapes(16, 16, 16), shapes(8, 8, 8), targets=["metal"]),
    "scope": case(shapes(16, 16, 16, scope="Device"), shapes(16, 16, 16)),
    "aligned-stride": case("let a = MatA.Load<ROWS>(halves, 0, 16 + 1);", "let a = MatA.Load<ROWS>(halves, 0, 24);"),
    "named-pitch": case(PITCHED.format("16 + 1"), PITCHED.format("24")),
    "short-stride": case("MatC(1.0).Store<ROWS>(floats, 0, 4);", "MatC(1.0).Store<ROWS>(floats, 0, 16);"),
    "product-stride": case(
        PRODUCT.format("CoopVecMatrixLayout.RowMajor, false, 12"),
        PRODUCT.format("CoopVecMatrixLayout.RowMajor, false, 32"),
    ),
    "flipped-layout": case(
        PRODUCT.format("CoopVecMatrixLayout::ColumnMajor, true, 32"),
        PRODUCT.format("CoopVecMatrixLayout.RowMajor, false, 32"),
        targets=["optix"],
    ),
    "flipped-layout-and-stride": case(
        PRODUCT.format("CoopVecMatrixLayout.RowMajor, true, 16"),
        PRODUCT.format("CoopVecMatrixLayout.ColumnMajor, false, 32"),
    ),
    "assignment": case(
        "MatC sums[2];\nsums[1].Load<ROWS>(floats, 0, 16);",
        "MatC sums[2];\nsums[1] = sums[1].Load<ROWS>(floats, 0, 16);",
    ),
    "assigned-product": case(
        "var sum = MatC(0.0);\ncoopMatMulAdd<float, false>(MatA(1.0h), MatB(1.0h), sum);",
        "var sum = MatC(0.0);\nsum = coopMatMulAdd<float, false>(MatA(1.0h), MatB(1.0h), sum);",
    ),
}
BARRIER_PLACES = {
    "statement": "tile[tid] = 0.0h;\n@let a = MatA.Load<ROWS>(tile, 0, 16);",
    "loop": "tile[tid] = 0.0h;\n@[unroll]\nfor (int i = 0; i < 2; i++)\n    halves[i] = MatA.Load<ROWS>(tile, "
    "0, 16)[0];",
    "branch": "tile[tid] = 0.0h;\n@if (wave == 0)\n{\n    let a = MatA.Load<ROWS>(tile, 0, 16);\n}",
    "call": "MatA get() { return MatA.Load<ROWS>(tile, 0, 16); }\n---\ntile[tid] = 0.0h;\n@let a = get();",
    "next-round": "for (uint k = 0; k < n; k++)\n{\n@if (tid < n) tile[tid] = 0.0h;\nSYNC;\n"
    "let a = MatA.Load<ROWS>(tile, 0, 16);\n}",
}
for name, body in BARRIER_PLACES.items():
    text = TILE + ("" if "---" in body else "---\n") + body
    CASES[f"barrier-{name}"] = case(text.replace("@", ""), text.replace("@", "GroupMemoryBarrierWithGroupSync();\n"))


@pytest.mark.parametrize(("before", "after", "settings"), CASES.values(), ids=CASES)
def test_a_fix(before, after, settings):
    source = kernel(before)
    mended = fixed(source, reports(source, **settings)[0])
    assert mended == kernel(after)
    assert reports(mended, **settings) == []


@pytest.mark.parametrize(
    "body",
    [
        "groupshared half tile[16 * 17];\n---\nlet a = MatA.Load<ROWS>(tile, 0, 17);",
        "void get(uint pitch) { let a = MatA.Load<ROWS>(halves, 0, pitch); }\n---\nget(17);",
        "#define GET MatA.Load<ROWS>(halves, 0, 17)\n---\nlet a = GET;",
        "let sum = MatC(0.0);\nsum.Load<ROWS>(floats, 0, 16);",
        "MatC.Load<ROWS>(floats, 0, 16);",
        TILE + "---\nif (wave == 0)\n{\ntile[tid] = 0.0h;\nlet a = MatA.Load<ROWS>(tile, 0, 16);\n}",
    ],
)
def test_no_fix_where_one_edit_is_not_right(body):
    (report,) = reports(kernel(body))
    assert report.fixes == ()
