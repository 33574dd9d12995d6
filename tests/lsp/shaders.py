"""Sources that several test files open."""

TRANSPOSE = """\
RWByteAddressBuffer data;
static const CoopVecComponentType F16 = CoopVecComponentType.Float16;
[numthreads(32, 1, 1)]
void layer()
{
    let x = coopVecLoad<16, half>(data, 0);
    coopVecMatMul<half, 16>(x, F16, data, 1024, F16, CoopVecMatrixLayout.InferencingOptimal, true, 32).store(data, 0);
}
"""

SQUARES = """\
RWStructuredBuffer<uint> squares;

[shader("compute")]
[numthreads(8, 1, 1)]
void square(uint lane : SV_GroupIndex)
{
    squares[lane] = lane * lane;
}
"""

SQUARES_SETTINGS = """\
//@ [run]
//@ on = "cpu"
//@ groups = 1
//@ buffers.squares = { shape = [2, 4] }
"""
