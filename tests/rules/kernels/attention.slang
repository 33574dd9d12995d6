// Flash attention with subgroup tiles, whose softmax goes through groupshared memory.
using namespace linalg;

#define TILE(T, USE) CoopMat<T, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.USE>
#define ROW_MAJOR CoopMatMatrixLayout.RowMajor
#define HEAD 64
#define WAVES 2

typedef TILE(half, MatrixA) Left;
typedef TILE(half, MatrixB) Right;
typedef TILE(float, MatrixAccumulator) Sum;

uniform uint length;
StructuredBuffer<half> q, k, v;
RWStructuredBuffer<float> o;

groupshared float scores[WAVES * 256];
groupshared half weights[WAVES * 256];
groupshared float factors[WAVES * 256];

[WaveSize(32)]
[numthreads(32 * WAVES, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    let lane = WaveGetLaneIndex();
    let own = WaveGetWaveIndex() * 256;
    let firstRow = id.x / 32 * 16;
    Sum output[HEAD / 16] = {};
    float peak = -1e30, total = 0.0;

    for (uint firstKey = 0; firstKey < length; firstKey += 16)
    {
        let isVisible = firstKey <= firstRow + 15;
        var logits = Sum(0.0);
        if (isVisible)
            for (uint d = 0; d < HEAD; d += 16)
                logits = coopMatMulAdd<float, false>(
                    Left.Load<ROW_MAJOR>(q, firstRow * HEAD + d, HEAD),
                    Right.Load<CoopMatMatrixLayout.ColumnMajor>(k, firstKey * HEAD + d, HEAD),
                    logits);
        (logits * rsqrt(float(HEAD))).Store<ROW_MAJOR>(scores, own, 16);
        GroupMemoryBarrierWithGroupSync();

        if (lane < 16)
        {
            let row = own + lane * 16;
            let before = peak;
            for (uint j = 0; j < 16 && firstKey + j <= firstRow + lane; j++)
                peak = max(peak, scores[row + j]);
            total *= exp(before - peak);
            for (uint j = 0; j < 16; j++)
            {
                let weight = firstKey + j <= firstRow + lane ? exp(scores[row + j] - peak) : 0.0;
                weights[row + j] = half(weight);
                factors[row + j] = exp(before - peak);
                total += weight;
            }
        }
        GroupMemoryBarrierWithGroupSync();

        if (!isVisible)
            continue;
        let factor = Sum.Load<ROW_MAJOR>(factors, own, 16);
        for (uint d = 0; d < HEAD / 16; d++)
            output[d] = coopMatMulAdd<float, false>(
                Left.Load<ROW_MAJOR>(weights, own, 16), Right.Load<ROW_MAJOR>(v, firstKey * HEAD + d * 16, HEAD), output[d] * factor);
    }

    GroupMemoryBarrierWithGroupSync();
    for (uint j = 0; lane < 16 && j < 16; j++)
        factors[own + lane * 16 + j] = total;
    GroupMemoryBarrierWithGroupSync();
    for (uint d = 0; d < HEAD / 16; d++)
        (output[d] / Sum.Load<ROW_MAJOR>(factors, own, 16)).Store<ROW_MAJOR>(o, firstRow * HEAD + d * 16, HEAD);
}
