"""`MapElement` in its six forms."""

import numpy as np
import pytest

from support.tiles import MATRICES, whole_numbers, zeros

X, Y, Z = whole_numbers((3, 16, 32))
ROW, COLUMN = np.indices(X.shape)
BIAS = whole_numbers(32, seed=1)

FORMS = {
    "function": ("x.MapElement(masked)", np.where(COLUMN > ROW, -1, X)),
    "lambda": ("x.MapElement((uint r, uint c, float v) => v + r * 100 + c)", X + ROW * 100 + COLUMN),
    "capturing lambda": ("x.MapElement((uint r, uint c, float v) => v * scale + shift)", X * 3 + 7),
    "function on a tuple": ("makeTuple(x, y, z).MapElement(fused)", X * Y + Z),
    "lambda on a tuple": ("makeTuple(x, y).MapElement((uint r, uint c, float a, float b) => a - b * r)", X - Y * ROW),
    "capturing lambda on a tuple": (
        "makeTuple(x, y).MapElement((uint r, uint c, float a, float b) => a * scale + b * shift + c)",
        X * 3 + Y * 7 + COLUMN,
    ),
    "captured vector and struct": (
        "x.MapElement((uint r, uint c, float v) => v * line.slope + line.start + corners[c & 3])",
        X * 3 + 7 + np.array([3, 7, 1, 2])[COLUMN & 3],
    ),
    "global buffer": ("x.MapElement((uint r, uint c, float v) => v + bias[c])", X + BIAS),
    "lambda bound with let": ("x.MapElement(twice).MapElement(twice)", X * 36),
    "loop in the function": ("x.MapElement(triangle)", X + ROW * (ROW - 1) // 2),
}


@pytest.mark.parametrize(("expression", "expected"), FORMS.values(), ids=FORMS)
def test_map(run, tile, expression, expected):
    out = run(
        MATRICES
        + f"""
        StructuredBuffer<float> inputs, bias;
        RWStructuredBuffer<float> result;
        uniform float given;
        struct Line {{ float slope; int start; }}
        float masked(uint r, uint c, float v) {{ return c > r ? -1.0 : v; }}
        float fused(uint r, uint c, float a, float b, float d) {{ return a * b + d; }}
        float triangle(uint r, uint c, float v) {{ for (uint i = 0; i < r; i++) v += i; return v; }}
        typealias Wide = Acc<float, {tile}, {2 * tile}>;
        Wide fetch(uint i) {{ return Wide.Load<Rows>(inputs, i * 512, 32); }}
        [numthreads(32, 1, 1)] void main() {{
            let x = fetch(0);
            let y = fetch(1);
            let z = fetch(2);
            float scale = given;
            int shift = int(given) + 4;
            Line line = {{ scale, shift }};
            float4 corners = float4(scale, shift, 1, 2);
            let twice = (uint r, uint c, float v) => 2 * scale * v;
            {expression}.Store<Rows>(result, 0, 32);
        }}""",
        values={"given": 3.0},
        inputs=np.stack([X, Y, Z]),
        bias=BIAS,
        result=zeros(X.shape),
    )
    np.testing.assert_array_equal(out["result"][:tile, : 2 * tile], expected[:tile, : 2 * tile])


def test_each_subgroup_captures_its_own_values(run):
    out = run(
        MATRICES
        + """
        RWStructuredBuffer<float> result;
        [numthreads(64, 1, 1)] void main(uint3 group : SV_GroupID) {
            for (uint tile = WaveGetWaveIndex(); tile < 3; tile += WaveGetNumWaves()) {
                uint start = (group.x * 3 + tile) * 256;
                Acc<float>(0.0).MapElement((uint r, uint c, float v) => float(start + r * 16 + c))
                    .Store<Rows>(result, start, 16);
            }
        }""",
        groups=(2, 1, 1),
        result=zeros(6 * 256),
    )
    np.testing.assert_array_equal(out["result"], np.arange(6 * 256))
