RWByteAddressBuffer features;
ByteAddressBuffer weights;

[shader("compute")]
[numthreads(32, 1, 1)]
void layer(uint lane : SV_GroupIndex)
{
    let input = coopVecLoad<4, uint>(features, 0);
    let output = coopVecMatMulPacked<int, 16>(
        input, CoopVecComponentType.SignedInt8Packed, 16,
        weights, 0, CoopVecComponentType.SignedInt8,
        CoopVecMatrixLayout.RowMajor, false, 16);
    output.store(features, 64 + lane * 64);
}
