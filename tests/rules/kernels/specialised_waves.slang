// One wave loads while three multiply, in a persistent workgroup that takes its tiles from a queue.
using namespace linalg;

typealias Left = CoopMat<int8_t, MemoryScope.Subgroup, 16, 32, CoopMatMatrixUse.MatrixA>;
typealias Right = CoopMat<int8_t, MemoryScope.Subgroup, 32, 16, CoopMatMatrixUse.MatrixB>;
typealias Sum = CoopMat<int, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixAccumulator>;

uniform uint tiles;
uniform uint rounds;
StructuredBuffer<uint4> a;
ByteAddressBuffer b;
RWStructuredBuffer<int> c;
RWStructuredBuffer<uint> queue;

groupshared uint4 staged[2][32];
groupshared uint taken;

[numthreads(32, 4, 1)]
void computeMain(uint3 local : SV_GroupThreadID)
{
    let isProducer = local.y == 0;
    while (true)
    {
        if (all(local == 0))
            InterlockedAdd(queue[0], 1, taken);
        GroupMemoryBarrierWithGroupSync();
        let tile = taken;
        if (tile >= tiles)
            break;

        var sum = Sum(0);
        for (uint round = 0; round <= rounds; round++)
        {
            if (isProducer)
            {
                if (round < rounds)
                    staged[round % 2][local.x] = a[(tile * rounds + round) * 32 + local.x];
            }
            else if (round > 0)
            {
                let left = Left.Load<CoopMatMatrixLayout.RowMajor>(staged[(round - 1) % 2], 0, 2);
                let right = Right.Load<CoopMatMatrixLayout.ColumnMajor>(b, ((round - 1) * 3 + local.y - 1) * 512, 32);
                sum = coopMatMulAdd<int, false>(left, right, sum);
            }
            GroupMemoryBarrierWithGroupSync();
        }
        if (!isProducer)
            sum.Store<CoopMatMatrixLayout.RowMajor>(c, tile * 768 + (local.y - 1) * 16, 48);
    }
}
