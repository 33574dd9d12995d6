RWStructuredBuffer<float> result;
typealias Tile = CoopMat<float, MemoryScope.Subgroup, 16, 16, linalg::CoopMatMatrixUse.MatrixAccumulator>;

[shader("compute")]
[numthreads(32, 1, 1)]
void fill()
{
    let ones = Tile(1.0);
    ones.Store<linalg::CoopMatMatrixLayout.RowMajor>(result, 0, 16);
}
