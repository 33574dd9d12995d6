import pytest

from support.mistakes import expect, kernel

DECLARATIONS = """
groupshared half tile[512];
groupshared half other[256];
groupshared float sums[1024];
void fill(uint tid, uint slot) { for (uint i = tid; i < 256; i += 128) tile[slot * 256 + i] = halves[i]; }
MatA get(uint slot) { return MatA.Load<ROWS>(tile, slot * 256, 16); }
void wait() { SYNC; }
---
"""
FILL = "tile[tid] = halves[tid];"
READ = "MatA.Load<ROWS>(tile, 0, 16)"
RACY_READ = f"let a = «missing-barrier: {READ}»;"


@pytest.mark.parametrize(
    "body",
    [
        f"{FILL}\nSYNC;\nlet a = {READ};",
        f"{FILL}\nAllMemoryBarrierWithGroupSync();\nlet a = {READ};",
        "fill(tid, 0);\nwait();\nlet a = get(0);",
        f"other[tid] = halves[tid];\nlet a = {READ};",
        "fill(tid, 1);\nlet a = get(0);",
        "for (uint k = 0; k < n; k++) { if (k == 0) fill(tid, 0); SYNC; let a = get(0); }",
        "for (uint k = 0; k < n; k++) { if (k > 0) SYNC; fill(tid, 0); SYNC; let a = get(0); }",
        f"if (n > 0) {{ {FILL} }} else {{ let a = {READ}; }}",
        f"if (n > 0) {{ {FILL} return; }}\nlet a = {READ};",
        f"if (n > 0) {FILL}\nif (n > 0) SYNC;\nlet a = {READ};",
        "for (uint k = 0; k < n; k++) { fill(tid, 0); SYNC; let a = get(0); SYNC; }",
        "for (uint k = 0; k < n; k++) { SYNC; fill(tid, 0); SYNC; let a = get(0); }",
        "for (uint k = 0; k < n; k++) { fill(tid, k % 2); SYNC; let a = get(k % 2); }",
        "fill(tid, 0);\nSYNC;\nfor (uint k = 0; k < n; k++) { fill(tid, (k + 1) & 1); let a = get(k & 1); SYNC; }",
        "uint s = 0;\nfill(tid, 0);\nfor (uint k = 0; k < n; k++) { SYNC; fill(tid, s ^ 1); let a = get(s); s ^= 1; }",
        "uint s = 0, t = 1;\nfor (uint k = 0; k < n; k++) { fill(tid, s); let a = get(t); SYNC; let u = s; "
        "s = t; t = u; }",
        "for (uint k = 0; k < n; k++) { SYNC; let a = get(0); SYNC; if (k + 1 < n) fill(tid, 0); }\nlet b = get(0);",
        "for (uint k = 0; ; k++) { SYNC; let a = get(0); SYNC; if (k == n) break; fill(tid, 0); }\nlet b = get(0);",
        "MatC(1.0).Store<ROWS>(sums, wave * 256, 16);\nGroupMemoryBarrierWithWaveSync();\n"
        "floats[tid] = sums[wave * 256 + lane];",
        "for (uint i = 0; i < n; i++) { MatC(1.0).Store<ROWS>(sums, wave * 256, 16); SYNC; "
        "floats[tid] = sums[wave * 256 + lane]; }",
        "MatC(1.0).Store<ROWS>(sums, wave * 256, 16);\nlet sum = MatC.Load<ROWS>(sums, wave * 256, 16);",
        "CoopVec<float, 8>(1.0).store(sums, int(tid) * 32);\nfloats[tid] = sums[tid * 8 + 3];",
        "if (lane < 16) tile[lane * 32 + 16] = halves[tid];\nlet a = MatA.Load<ROWS>(tile, 0, 32);",
    ],
)
def test_ordered_or_apart(body):
    expect(kernel(DECLARATIONS + body))


@pytest.mark.parametrize(
    "body",
    [
        f"{FILL}\n{RACY_READ}\nlet b = {READ};",
        f"SYNC;\n{FILL}\n{RACY_READ}\nSYNC;",
        f"if (id.x < n) {FILL}\n{RACY_READ}",
        f"fill(tid, 0);\n{RACY_READ}",
        "other[tid / n * 16 + tid % n] = 0.0h;\nlet a = «missing-barrier: MatA.Load<ROWS>(other, 0, 16)»;",
        f"{FILL}\nGroupMemoryBarrier();\n{RACY_READ}",
        f"{FILL}\nGroupMemoryBarrierWithWaveSync();\n{RACY_READ}",
        f"{FILL}\nDeviceMemoryBarrierWithGroupSync();\n{RACY_READ}",
        f"if (wave == 0) {{ {FILL} }} else {{ {RACY_READ} }}",
        f"for (uint k = 0; k < n; k++) {{ fill(tid, 0); {RACY_READ} SYNC; }}",
        f"fill(tid, 0);\nfor (uint k = 0; k < n; k++) {{ {RACY_READ} SYNC; }}",
        f"for (uint k = 0; k < n; k++) {{ {RACY_READ} SYNC; fill(tid, 0); }}",
        f"for (uint k = 0; k < n; k++) {{ «missing-barrier: tile[tid] = halves[k]»; SYNC; let a = {READ}; }}",
        "MatC(1.0).Store<ROWS>(sums, wave * 256, 16);\nfloats[tid] = «missing-barrier: sums[wave * 256 + lane]»;",
        "MatC(1.0).Store<ROWS>(sums, wave * 256, 16);\nlet v = «missing-barrier: CoopVec<float, 8>.load(sums, 0)»;",
        "sums[tid] = floats[tid];\nlet v = «missing-barrier: CoopVec<float, 8>.load(sums, 0)»;",
    ],
)
def test_a_missing_barrier(body):
    expect(kernel(DECLARATIONS + body))


def test_both_accesses_in_helpers():
    source = kernel(DECLARATIONS + "fill(tid, 1);\nlet a = get(1);")
    load = "MatA.Load<ROWS>(tile, slot * 256, 16)"
    (report,) = expect(source.replace(load, f"«missing-barrier: {load}»"))
    notes = ["`tile` is written here", "`fill` is called here", "`get` is called here"]
    assert [note.message for note in report.related] == notes


def test_one_subgroup_needs_no_barrier_before_it_overwrites():
    expect(kernel(f"{DECLARATIONS}for (uint k = 0; k < n; k++) {{ {FILL} SYNC; let a = {READ}; }}", "32, 1, 1"))
