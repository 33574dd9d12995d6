// A small network, a sample to an invocation: vectors need no uniform control flow.
static const CoopVecComponentType F16 = CoopVecComponentType.Float16;
static const int Width = 32, Layers = 3;
static const int MatrixBytes = Width * Width * sizeof(half), LayerBytes = MatrixBytes + Width * sizeof(half);

uniform uint samples;
ByteAddressBuffer parameters;
ByteAddressBuffer inputs;
RWByteAddressBuffer gradients;

typealias Values = CoopVec<half, Width>;

Values forward(Values x, int at)
{
    let y = coopVecMatMulAdd<half, Width>(
        x, F16, parameters, at, F16, parameters, at + MatrixBytes, F16, CoopVecMatrixLayout.TrainingOptimal, false, 0);
    return max(y, Values(0.0h));
}

Values backward(Values error, Values x, int at)
{
    coopVecOuterProductAccumulate(error, x, gradients, at, 0, CoopVecMatrixLayout.TrainingOptimal, F16);
    coopVecReduceSumAccumulate(error, gradients, at + MatrixBytes);
    return coopVecMatMul<half, Width>(error, F16, parameters, at, F16, CoopVecMatrixLayout.TrainingOptimal, true, 0);
}

[numthreads(8, 8, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    let sample = id.y * 64 + id.x;
    if (sample >= samples)
        return;
    Values activations[Layers + 1];
    activations[0] = Values.load(inputs, int(sample) * Width * sizeof(half));
    for (int layer = 0; layer < Layers; layer++)
        activations[layer + 1] = forward(activations[layer], layer * LayerBytes);
    var error = activations[Layers] - activations[0];
    for (int layer = Layers - 1; layer >= 0 && error[0] != 0.0h; layer--)
        error = backward(error, activations[layer], layer * LayerBytes);
}
