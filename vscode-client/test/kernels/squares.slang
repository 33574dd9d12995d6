//@ [run]
//@ on = "cpu"
//@ groups = 1
//@ buffers.squares = { shape = [4, 8] }
RWStructuredBuffer<uint> squares;

[shader("compute")]
[numthreads(32, 1, 1)]
void square(uint lane : SV_GroupIndex)
{
    let next = lane + 1;
    squares[next] = next * next;
    if (lane == 0)
        printf("<b>plain text</b>\n");
}
