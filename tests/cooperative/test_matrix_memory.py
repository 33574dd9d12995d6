"""Every strided load and store of a cooperative matrix."""

import numpy as np
import pytest

from support.tiles import MATRICES, zeros

DATA = np.arange(24 * 32, dtype=np.float32).reshape(24, 32)
TILE = DATA[4:20, 8:24]
STORAGE = {"half": np.float16, "uint": np.uint32, "float2": np.float32, "uint4": np.uint32}


@pytest.mark.parametrize(
    ("data", "target"),
    [
        ("StructuredBuffer<float>", "RWStructuredBuffer<float>"),
        ("RWStructuredBuffer<float>", "RWByteAddressBuffer"),
        ("ByteAddressBuffer", "uniform float*"),
        ("RWByteAddressBuffer", "RWStructuredBuffer<float>"),
        ("uniform float*", "RWByteAddressBuffer"),
    ],
)
def test_buffers_and_pointers_count_elements(run, data, target):
    out = run(
        MATRICES
        + f"""
        {data} data;
        {target} target;
        [numthreads(32, 1, 1)] void main() {{
            Acc<float>.Load<Rows>(data, 4 * 32 + 8, 32).Store<Rows>(target, 4, 20);
            Acc<float>.Load<Columns>(data, 4 * 32 + 8, 32).Store<Rows>(target, 324, 20);
            coopMatLoad<float, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixAccumulator, Rows>(
                data, 4 * 32 + 8, 32).Store<Columns>(target, 644, 20);
        }}""",
        data=DATA,
        target=zeros((3, 16, 20)),
    )
    np.testing.assert_array_equal(out["target"], np.pad([TILE, TILE.T, TILE.T], ((0, 0), (0, 0), (4, 0))))


def test_a_stride_of_zero_repeats_a_row(run):
    out = run(
        MATRICES
        + """
        StructuredBuffer<float> data;
        RWStructuredBuffer<float> target;
        [numthreads(32, 1, 1)] void main() { Acc<float>.Load<Rows>(data, 32, 0).Store<Rows>(target, 0, 16); }""",
        data=DATA,
        target=zeros((16, 16)),
    )
    np.testing.assert_array_equal(out["target"], np.tile(DATA[1, :16], (16, 1)))


def test_coherent_pointers(run):
    out = run(
        MATRICES
        + """
        uniform float* data;
        uniform float* target;
        [numthreads(32, 1, 1)] void main() {
            let a = Acc<float>.LoadCoherent<Rows>(data + 8, 4 * 32, 32, MemoryScope.Device);
            let b = coopMatLoadCoherent<
                float, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixAccumulator, Columns
            >(data, 4 * 32 + 8, 32, MemoryScope.Workgroup);
            (a - b).StoreCoherent<Rows>(target, 0, 16, MemoryScope.Device);
        }""",
        data=DATA,
        target=zeros((16, 16)),
    )
    np.testing.assert_array_equal(out["target"], TILE - TILE.T)


@pytest.mark.parametrize(("element", "halves"), [("half", 1), ("uint", 2), ("float2", 4), ("uint4", 8)])
@pytest.mark.parametrize("through_pointer", [False, True])
def test_groupshared_counts_its_own_elements(run, element, halves, through_pointer):
    """The tile goes out to plain accesses, and a second one comes in from them."""
    row, count = 24 // halves, 17 * 24 // halves
    given = np.arange(17 * 24, dtype=np.float16).reshape(17, 24) + 1
    place = "__getAddress({0}[{1}])" if through_pointer else "{0}, {1}"
    out = run(
        MATRICES
        + f"""
        StructuredBuffer<{element}> data;
        RWStructuredBuffer<{element}> target;
        groupshared {element} staged[{count}], stored[{count}];
        [numthreads(32, 1, 1)] void main(uint tid : SV_GroupIndex) {{
            for (uint i = tid; i < {count}; i += 32) {{
                staged[i] = data[i];
                stored[i] = {element}(0);
            }}
            GroupMemoryBarrierWithGroupSync();
            if (WaveGetWaveIndex() == 0) {{
                let tile = Acc<half>.Load<Rows>({place.format("staged", row)}, {row});
                tile.Store<Columns>({place.format("stored", 8 // halves)}, {row});
            }}
            GroupMemoryBarrierWithGroupSync();
            for (uint i = tid; i < {count}; i += 32)
                target[i] = stored[i];
        }}""",
        data=given.view(STORAGE[element]),
        target=np.zeros_like(given).view(STORAGE[element]),
    )
    np.testing.assert_array_equal(out["target"].view(np.float16), np.pad(given[1:, :16].T, ((0, 1), (8, 0))))


def test_each_subgroup_and_group_has_its_own_tile(run):
    """However many subgroups there are, they share out the tiles."""
    tiles = np.arange(3 * 8 * 256, dtype=np.float32).reshape(3, 8, 16, 16)
    out = run(
        MATRICES
        + """
        StructuredBuffer<float> data;
        RWStructuredBuffer<float> target;
        [numthreads(96, 1, 1)] void main(uint3 group : SV_GroupID) {
            for (uint tile = WaveGetWaveIndex(); tile < 8; tile += WaveGetNumWaves()) {
                let start = (group.x * 8 + tile) * 256;
                Acc<float>.Load<Rows>(data, start, 16).Store<Columns>(target, start, 16);
            }
        }""",
        groups=(3, 1, 1),
        data=tiles,
        target=np.zeros_like(tiles),
    )
    np.testing.assert_array_equal(out["target"], tiles.swapaxes(2, 3))
