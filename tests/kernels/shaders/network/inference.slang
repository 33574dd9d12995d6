#include "evaluate.slang"

RWStructuredBuffer<half> samples;

[shader("compute")]
[numthreads(8, 1, 1)]
void main(uint sample : SV_DispatchThreadID)
{
    let at = int(sample * WIDTH * sizeof(half));
    evaluate(CoopVec<half, WIDTH>.load(samples, at), Leaky(0.25)).store(samples, at);
}
