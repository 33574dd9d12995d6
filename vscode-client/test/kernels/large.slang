//@ [run]
//@ on = "cpu"
//@ groups = 1
//@ buffers.counts = { shape = [4096, 4096], fill = "range" }
RWStructuredBuffer<uint> counts;

[shader("compute")]
[numthreads(1, 1, 1)]
void settle()
{
    while (counts[0] == 1)
        counts[1] += 2;
}
