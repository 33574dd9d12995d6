import tiles;

uniform half* a;
uniform half* b;
uniform uint depth;
RWStructuredBuffer<float> c;

static const uint Lanes = 8, Waves = 2;
static const uint kColumns[Waves] = { Side, 0 };
groupshared float staged[Waves * Side * Side];

void multiply<let Factor : int>(uint row, uint thread)
{
    const uint width = Waves * Side, column = kColumns[WaveGetWaveIndex()];
    product(a + row * depth, b + column, depth, width).Store<ByRows>(staged, column, width);
    GroupMemoryBarrierWithGroupSync();
    for (uint i = thread; i < Side * width; i += Waves * Lanes)
        c[row * width + i] = Factor * staged[i];
}

#define VARIANT(FACTOR) \
    [shader("compute")] [WaveSize(Lanes)] [numthreads(Waves * Lanes, 1, 1)] \
    void times_##FACTOR(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) { multiply<FACTOR>(group.x * Side, thread); }

VARIANT(1)
VARIANT(3)
