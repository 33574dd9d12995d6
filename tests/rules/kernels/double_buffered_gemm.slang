// Two groupshared stages, one barrier a round, and an epilogue that reuses a staging tile for each wave.
using namespace linalg;

static const uint Tile = 16, Block = 64, Depth = 32, Pitch = Depth + 8, Threads = 128;
static const uint StageSize = Block * Pitch;

typealias Frag<T : ICoopElement, let Use : CoopMatMatrixUse> = CoopMat<T, MemoryScope.Subgroup, 16, 16, Use>;
typealias Left = Frag<half, CoopMatMatrixUse.MatrixA>;
typealias Right = Frag<half, CoopMatMatrixUse.MatrixB>;
typealias Sum = Frag<float, CoopMatMatrixUse.MatrixAccumulator>;

struct Sizes { uint m, n, k; }
[[vk::push_constant]] ConstantBuffer<Sizes> sizes;
StructuredBuffer<half> a;
StructuredBuffer<half> b;
RWStructuredBuffer<half> c;

groupshared half lefts[2 * StageSize];
groupshared half rights[2 * StageSize];
groupshared float results[4 * Tile * Tile];

struct Worker
{
    uint thread;
    uint wave;
    uint lane;
    uint2 origin;

    void stage(uint slot, uint depth)
    {
        for (uint i = thread; i < Block * Depth; i += Threads)
        {
            let row = i / Depth, column = i % Depth;
            let at = slot * StageSize + row * Pitch + column;
            lefts[at] = origin.y + row < sizes.m ? a[(origin.y + row) * sizes.k + depth + column] : 0.0h;
            rights[at] = origin.x + row < sizes.n ? b[(origin.x + row) * sizes.k + depth + column] : 0.0h;
        }
    }

    void multiply(uint slot, inout Sum sums[4])
    {
        [ForceUnroll]
        for (uint step = 0; step < Depth; step += Tile)
        {
            let left = Left.Load<CoopMatMatrixLayout.RowMajor>(lefts, slot * StageSize + wave * Tile * Pitch + step, Pitch);
            for (uint j = 0; j < 4; j++)
            {
                let at = slot * StageSize + j * Tile * Pitch + step;
                sums[j] = coopMatMulAdd<float, false>(left, Right.Load<CoopMatMatrixLayout.ColumnMajor>(rights, at, Pitch), sums[j]);
            }
        }
    }
}

[numthreads(Threads, 1, 1)]
void computeMain(uint3 group : SV_GroupID, uint tid : SV_GroupIndex)
{
    Worker worker = { tid, tid >> 5, tid & 31, group.xy * Block };
    Sum sums[4];
    for (uint j = 0; j < 4; j++)
        sums[j] = Sum(0.0);

    uint current = 0;
    worker.stage(current, 0);
    GroupMemoryBarrierWithGroupSync();
    for (uint depth = 0; depth < sizes.k; depth += Depth)
    {
        if (depth + Depth < sizes.k)
            worker.stage(1 - current, depth + Depth);
        worker.multiply(current, sums);
        GroupMemoryBarrierWithGroupSync();
        current = 1 - current;
    }

    if (worker.origin.y + worker.wave * Tile >= sizes.m)
        return;
    for (uint j = 0; j < 4; j++)
    {
        sums[j].Store<CoopMatMatrixLayout.RowMajor>(results, worker.wave * Tile * Tile, Tile);
        GroupMemoryBarrierWithWaveSync();
        for (uint i = worker.lane; i < Tile * Tile; i += 32)
        {
            let at = worker.origin + uint2(j * Tile + i % Tile, worker.wave * Tile + i / Tile);
            if (at.x >= sizes.n || at.y >= sizes.m)
                continue;
            c[at.y * sizes.n + at.x] = half(results[worker.wave * Tile * Tile + i]);
        }
        GroupMemoryBarrierWithWaveSync();
    }
}
