// C = A * B with cooperative matrices: halves in, floats out, all row-major.
// m and n are multiples of 64, and k of 16.
//
//@ [run]
//@ values = { sizes = { m = 128, n = 128, k = 64 } }
//@ groups = ["sizes.n / 64", "sizes.m / 64"]
//@ buffers.a = { shape = ["sizes.m", "sizes.k"], fill = "random" }
//@ buffers.b = { shape = ["sizes.k", "sizes.n"], fill = "random" }
//@ buffers.c = { shape = ["sizes.m", "sizes.n"] }
//@ reference = "gemm.py:expected"
//@ operations = "2 * sizes.m * sizes.n * sizes.k"

using namespace linalg;

static const int TILE = 16;     // a subgroup multiplies TILE x TILE tiles
static const int SIDE = 4;      // a workgroup owns SIDE x SIDE tiles of C
static const int THREADS = 128;

typealias TileA = CoopMat<half, MemoryScope.Subgroup, TILE, TILE, CoopMatMatrixUse.MatrixA>;
typealias TileB = CoopMat<half, MemoryScope.Subgroup, TILE, TILE, CoopMatMatrixUse.MatrixB>;
typealias TileC = CoopMat<float, MemoryScope.Subgroup, TILE, TILE, CoopMatMatrixUse.MatrixAccumulator>;

struct Sizes
{
    uint m, n, k;
};

[[vk::push_constant]] ConstantBuffer<Sizes> sizes;
StructuredBuffer<half> a;
StructuredBuffer<half> b;
RWStructuredBuffer<float> c;

[shader("compute")]
[numthreads(THREADS, 1, 1)]
void gemm(uint3 group: SV_GroupID, uint thread: SV_GroupIndex)
{
    // Subgroups take turns at the tiles, so any subgroup size gives the same result.
    uint subgroups = THREADS / WaveGetLaneCount();
    for (uint tile = thread / WaveGetLaneCount(); tile < SIDE * SIDE; tile += subgroups)
    {
        uint row = (group.y * SIDE + tile / SIDE) * TILE;
        uint column = (group.x * SIDE + tile % SIDE) * TILE;

        var sum = TileC(0.0);
        for (uint i = 0; i < sizes.k; i += TILE)
        {
            // Offsets and strides count elements, not bytes.
            let left = TileA.Load<CoopMatMatrixLayout.RowMajor>(a, row * sizes.k + i, sizes.k);
            let right = TileB.Load<CoopMatMatrixLayout.RowMajor>(b, i * sizes.n + column, sizes.n);
            sum = coopMatMulAdd<float, false>(left, right, sum);
        }
        sum.Store<CoopMatMatrixLayout.RowMajor>(c, row * sizes.n + column, sizes.n);
    }
}
