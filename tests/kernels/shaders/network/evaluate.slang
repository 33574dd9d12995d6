#include "shape.h"
import layers;

ByteAddressBuffer parameters;

CoopVec<half, WIDTH> evaluate<A : IActivation>(CoopVec<half, WIDTH> x, A activation)
{
    [ForceUnroll]
    for (int i = 0; i < DEPTH; i++)
    {
        Dense<Halves, WIDTH, WIDTH> layer = { parameters, kOffsets[i] };
        x = activation.apply(layer.forward(x));
    }
    return x;
}
