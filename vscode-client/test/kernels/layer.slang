RWByteAddressBuffer features;
ByteAddressBuffer weights;

[shader("compute")]
[numthreads(32, 1, 1)]
void layer(uint lane : SV_GroupIndex)
{
    let input = coopVecLoad<16, half>(features, lane * 32);
    let output = coopVecMatMul<half, 16>(
        input, CoopVecComponentType.Float16,
        weights, 0, CoopVecComponentType.Float16,
        CoopVecMatrixLayout.InferencingOptimal, true, 32);
    output.store(features, lane * 32);
}
