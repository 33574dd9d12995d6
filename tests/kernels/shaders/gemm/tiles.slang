public static const uint Side = 8;
public static const linalg.CoopMatMatrixLayout ByRows = linalg.CoopMatMatrixLayout.RowMajor;

public typealias Tile<T : __BuiltinFloatingPointType, let Use : linalg.CoopMatMatrixUse> =
    linalg.CoopMat<T, MemoryScope.Subgroup, Side, Side, Use>;
public typealias Sum = Tile<float, linalg.CoopMatMatrixUse.MatrixAccumulator>;

public Sum product(half* a, half* b, uint depth, uint width)
{
    var sum = Sum(0.0);
    for (uint k = 0; k < depth; k += Side)
    {
        let left = Tile<half, linalg.CoopMatMatrixUse.MatrixA>.Load<ByRows>(a + k, 0, depth);
        let right = Tile<half, linalg.CoopMatMatrixUse.MatrixB>.Load<ByRows>(b + uint64_t(k) * width, 0, width);
        sum = linalg::coopMatMulAdd<float, false>(left, right, sum);
    }
    return sum;
}
