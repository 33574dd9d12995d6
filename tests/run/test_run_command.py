import json

import numpy as np
import pytest
from click.testing import CliRunner

from coopls.cli import cli
from support.running import attempt

TILES = """//@ [run]
//@ groups = ["16 / TILE"]
//@ operations = 256
//@ buffers.y = { shape = [16, 16] }
using namespace linalg;
#ifndef TILE
#define TILE 8
#endif
[SpecializationConstant] const float kValue = 1;
RWStructuredBuffer<float> y;
typealias Tile = CoopMat<float, MemoryScope.Subgroup, TILE, TILE, CoopMatMatrixUse.MatrixAccumulator>;
[numthreads(32, 1, 1)]
void main(uint3 group : SV_GroupID)
{
    for (int row = 0; row < 16; row += TILE)
        Tile(kValue).Store<CoopMatMatrixLayout.RowMajor>(y, row * 16 + group.x * TILE, 16);
}
"""


@pytest.fixture
def coopls_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("ones.npy", np.ones((16, 16)))

    def invoke(arguments, source=TILES):
        (tmp_path / "a.slang").write_text(source)
        return CliRunner().invoke(cli, ["run", "a.slang", *arguments.split()], catch_exceptions=False)

    return invoke


def test_a_passing_run(coopls_run):
    done = coopls_run("--on vulkan --expect y=ones.npy --save out")
    assert done.exit_code == 0
    assert "Ran main on llvmpipe" in done.stdout
    assert "PASS y matches" in done.stdout
    assert np.array_equal(np.load("out/y.npy"), np.ones((16, 16)))


def test_a_mismatch_exits_with_1(coopls_run):
    done = coopls_run("--on cpu --expect y=ones.npy --set kValue=1.5f")
    assert done.exit_code == 1
    assert "first at row 0, column 0: 1.5, expected 1.0" in done.stdout


def test_buffers_are_saved_in_spite_of_findings(coopls_run):
    done = coopls_run("--on cpu --groups 3 --save out --format json")
    assert done.exit_code == 1
    assert json.loads(done.stdout)["findings"][0]["line"] == 16
    assert np.load("out/y.npy").sum() == 256


def test_padded_raw_bytes_serve_every_kind_of_parameter(coopls_run, tmp_path):
    source = """
    struct Sizes { int a; int b; }
    [[vk::push_constant]] ConstantBuffer<Sizes> sizes;
    uniform int c; uniform int* p; uniform uint64_t address;
    [numthreads(1, 1, 1)] void main() { ((int*)address)[0] = sizes.b * 100 + c * 10 + p[2]; }
    """
    (tmp_path / "raw.bin").write_bytes(np.array([1, 2, 3], np.int32).tobytes() + bytes(1000))
    flags = " ".join(f"--buffer {name}=raw.bin" for name in ("sizes", "c", "p", "address"))
    assert coopls_run(f"{flags} --save out", source).exit_code == 0
    assert np.load("out/address.npy").view(np.int32)[0] == 213


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--on gpu", "expected auto, cpu, vulkan"),
        ("--on 99", "there is no Vulkan device 99"),
        ("--subgroup-size 3", "a power of two"),
        ("--groups 0,1", "counts above 0"),
        ("--buffer z=ones.npy", "has no buffer `z`"),
        ("--buffer y=gone.npy --on cpu", "gone.npy cannot be read"),
        ("--set kValu=1", "did you mean `kValue`?"),
        ("--entry mian", "did you mean `main`?"),
        ("--sweep TIEL=8", "no macro or value `TIEL` to sweep; did you mean `TILE`?"),
    ],
)
def test_wrong_usage_exits_with_2(coopls_run, arguments, words):
    done = coopls_run(arguments)
    assert (done.exit_code, words in done.stderr) == (2, True), done.stderr
    assert "__LINE__" not in done.stderr


def test_a_sweep_skips_checks_and_ranks(coopls_run):
    done = coopls_run("--sweep TILE=4,8 --sweep kValue=2,1 --expect y=ones.npy --format json")
    rows = [(*row["combination"].values(), row["status"]) for row in json.loads(done.stdout)["sweep"]]
    assert rows == [("8", "1", "ok"), ("8", "2", "wrong"), ("4", "2", "skipped"), ("4", "1", "skipped")]
    assert done.exit_code == 1


def test_a_shaders_text_cannot_control_the_terminal(coopls_run):
    done = coopls_run("--on cpu", '[numthreads(1, 1, 1)] void main() { printf("a\\x1b]0;title\\n"); }')
    assert "]0;title" in done.stdout
    assert "\x1b" not in done.stdout


def test_auto_says_why_it_fell_back_and_vulkan_names_the_line():
    source = "RWByteAddressBuffer y;\n[numthreads(1, 1, 1)] void main() {\nCoopVec<half, 8>(1.0h).store(y, 0); }"
    fallen_back, refused = attempt(source, on="auto"), attempt(source, on="vulkan", force=True)
    assert fallen_back.buffers["y"].array.tolist() == [1] * 8
    assert "cooperativeVector" in fallen_back.device.reason
    assert refused.is_refused
    assert [(report.line, "cooperativeVector" in report.message) for report in refused.reports] == [(3, True)]


@pytest.mark.parametrize(("side", "kind"), [(8, "cpu"), (16, "reference")])
def test_auto_avoids_the_reductions_that_lavapipe_gets_wrong(side, kind):
    source = """using namespace linalg;
    RWStructuredBuffer<float> y;
    typealias Tile = CoopMat<float, MemoryScope.Subgroup, N, N, CoopMatMatrixUse.MatrixAccumulator>;
    [numthreads(32, 1, 1)] void main() {
        Tile(1.0).ReduceRow<N>((float a, float b) => a + b).Store<CoopMatMatrixLayout.RowMajor>(y, 0, N);
    }"""
    chosen, asked = (attempt(source, on=on, defines={"N": side}) for on in ("auto", "vulkan"))
    assert (chosen.device.kind, asked.device.kind) == (kind, "cpu")
    assert (chosen.buffers["y"].array == side).all()
    assert ("ReduceRow" in chosen.device.reason) == ("ReduceRow" in "".join(asked.notes)) == (side == 16)


def test_a_vulkan_run_says_where_printf_shows(coopls_run):
    source = '[numthreads(1, 1, 1)] void main() { printf("hello\\n"); }'
    assert "comes from the CPU reference" in coopls_run("--on vulkan", source).stdout
    alone = coopls_run("--on vulkan --reference none", source).stdout
    assert "Ran main on" in alone and "`--on cpu` shows it" in alone and "Not compared" in alone
    assert "Note" not in coopls_run("--on cpu", source).stdout


def test_a_run_that_never_started_assumes_nothing(coopls_run):
    assert coopls_run("--on 99", "[numthreads(1, 1, 1)] void main() {}").stdout == ""


def test_spare_bytes_are_noted(coopls_run, tmp_path):
    (tmp_path / "odd.bin").write_bytes(bytes(5))
    source = "RWStructuredBuffer<int> x; [numthreads(1, 1, 1)] void main() { x[0] = 1; }"
    assert "5 bytes, which is no whole number of int" in coopls_run("--on cpu --buffer x=odd.bin", source).stdout
