// A quantised layer: C = A * B in 8-bit integers, summed exactly in 32 bits, then scaled back to floats.
// Each row of A and each column of B has a scale of its own. m and n are multiples of 16, and k of 32.
//
//@ [run]
//@ values = { sizes = { m = 64, n = 48, k = 128 } }
//@ groups = ["sizes.n / 16", "sizes.m / 16"]
//@ buffers.a = { shape = ["sizes.m", "sizes.k"], fill = "random" }
//@ buffers.b = { shape = ["sizes.n", "sizes.k"], fill = "random" }
//@ buffers.row_scales = { shape = "sizes.m", fill = "random", low = 0.001, high = 0.02 }
//@ buffers.column_scales = { shape = "sizes.n", fill = "random", low = 0.001, high = 0.02 }
//@ buffers.c = { shape = ["sizes.m", "sizes.n"] }
//@ reference = "gemm_int8.py:expected"
//@ tolerance = 1e-6

using namespace linalg;

static const int TILE = 16;
static const int DEPTH = 32;    // NVIDIA's 8-bit tiles are twice as deep as its half ones

typealias TileA = CoopMat<int8_t, MemoryScope.Subgroup, TILE, DEPTH, CoopMatMatrixUse.MatrixA>;
typealias TileB = CoopMat<int8_t, MemoryScope.Subgroup, DEPTH, TILE, CoopMatMatrixUse.MatrixB>;
typealias TileC<T : ICoopElement> = CoopMat<T, MemoryScope.Subgroup, TILE, TILE, CoopMatMatrixUse.MatrixAccumulator>;

struct Sizes
{
    uint m, n, k;
};

[[vk::push_constant]] ConstantBuffer<Sizes> sizes;
StructuredBuffer<int8_t> a;
StructuredBuffer<int8_t> b;     // column by column, as weights usually are
StructuredBuffer<float> row_scales;
StructuredBuffer<float> column_scales;
RWStructuredBuffer<float> c;

[shader("compute")]
[numthreads(32, 1, 1)]
void gemmInt8(uint3 group: SV_GroupID, uint thread: SV_GroupIndex)
{
    // One subgroup makes the tile. Where subgroups are narrower than the workgroup, the others have no work.
    if (thread / WaveGetLaneCount() != 0)
        return;

    uint row = group.y * TILE;
    uint column = group.x * TILE;

    var sum = TileC<int>(0);
    for (uint i = 0; i < sizes.k; i += DEPTH)
    {
        let left = TileA.Load<CoopMatMatrixLayout.RowMajor>(a, row * sizes.k + i, sizes.k);
        let right = TileB.Load<CoopMatMatrixLayout.ColumnMajor>(b, column * sizes.k + i, sizes.k);
        sum = coopMatMulAdd<int, false>(left, right, sum);
    }

    // A stride of 0 repeats one row, or one column, all over the tile.
    let byRow = TileC<float>.Load<CoopMatMatrixLayout.ColumnMajor>(row_scales, row, 0);
    let byColumn = TileC<float>.Load<CoopMatMatrixLayout.RowMajor>(column_scales, column, 0);

    // `*` on two matrices works element by element.
    let scaled = TileC<float>(sum) * byRow * byColumn;
    scaled.Store<CoopMatMatrixLayout.RowMajor>(c, row * sizes.n + column, sizes.n);
}
