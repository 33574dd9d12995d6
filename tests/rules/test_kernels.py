"""Whole kernels of several styles: silent as they are, and not once a line is spoiled."""

import re
from pathlib import Path

import pytest

from support.mistakes import PATH, expect, kernel, opened, options, reports

KERNELS = {path.stem: path.read_text() for path in sorted((Path(__file__).parent / "kernels").glob("*.slang"))}


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("devices", [[], ["nvidia-h200"]])
def test_a_correct_kernel_is_silent(name, devices):
    assert reports(KERNELS[name], devices=devices) == []


@pytest.mark.parametrize(
    ("name", "right", "wrong", "code"),
    [
        ("double_buffered_gemm", "Depth + 8", "Depth + 1", "misaligned-stride"),
        ("double_buffered_gemm", "tid >> 5", "tid >> 2", "non-uniform-operand"),
        ("double_buffered_gemm", "lefts[2 * StageSize]", "lefts[2 * Block * Depth]", "groupshared-overrun"),
        ("double_buffered_gemm", "worker.stage(1 - current,", "worker.stage(current,", "missing-barrier"),
        ("double_buffered_gemm", "GroupMemoryBarrierWithGroupSync();\n        current", "current", "missing-barrier"),
        ("double_buffered_gemm", "worker.wave * Tile >= sizes.m", "tid / 2 >= sizes.m", "divergent-operation"),
        ("specialised_waves", "local.y == 0", "local.x == 0", "divergent-operation"),
        ("specialised_waves", "tile >= tiles", "tile + local.y >= tiles", "divergent-barrier"),
        ("specialised_waves", "(round - 1) % 2], 0, 2", "(round - 1) % 2], 0, 32", "groupshared-overrun"),
        ("specialised_waves", "staged[(round - 1) % 2]", "staged[round % 2]", "missing-barrier"),
        ("attention", "firstRow + 15", "firstRow + lane", "divergent-operation"),
        ("attention", "rsqrt(float(HEAD))", "rsqrt(float(lane))", "non-uniform-operand"),
        ("attention", "16);\n        GroupMemoryBarrierWithGroupSync();", "16);", "missing-barrier"),
        ("training_step", "Width * sizeof(half);", "Width * sizeof(half) + 16;", "misaligned-vector"),
        ("training_step", "int(sample) * Width * sizeof(half)", "int(sample) * Width", "wrong-unit"),
    ],
)
def test_a_spoiled_kernel_is_caught(name, right, wrong, code):
    assert right in KERNELS[name]
    assert code in {report.code for report in reports(KERNELS[name].replace(right, wrong))}


@pytest.mark.parametrize("name", KERNELS)
def test_a_half_typed_statement_causes_no_warning(name):
    source = KERNELS[name]
    workspace = opened(source)
    for statement in list(re.finditer(r"^ +\w.*;$", source, re.MULTILINE))[::2]:
        workspace.files.open(PATH, source[: statement.end() - 1] + " + missing;" + source[statement.end() :])
        assert [each for each in workspace.check(PATH, options()) if each.severity == "warning"] == [], statement[0]


def test_a_library_function_is_checked_with_nothing_known_of_its_parameters():
    expect("""
        using namespace linalg;
        typealias Sum = CoopMat<float, MemoryScope.Subgroup, 16, 16, CoopMatMatrixUse.MatrixAccumulator>;
        RWStructuredBuffer<float> floats;
        void put(uint tid, uint at, uint pitch)
        {
            if (tid < 16)
                Sum(1.0).Store<CoopMatMatrixLayout.RowMajor>(floats, at + 1, pitch);
            if («divergent-operation: WaveGetLaneIndex() < 16»)
                Sum(1.0).Store<CoopMatMatrixLayout.RowMajor>(floats, at, «stride-too-small: 8»);
        }
    """)


def test_calls_that_double_at_every_level_stay_bounded():
    levels = [f"void f{i}(uint at) {{ f{i - 1}(at * 2); f{i - 1}(at * 2 + 4); }}" for i in range(1, 24)]
    first = "void f0(uint at) { MatC(1.0).Store<ROWS>(floats, at, 16); }"
    source = kernel("\n".join([first, *levels, "---", "f23(n * 4);"]))
    workspace = opened(source)
    assert workspace.check(PATH, options()) == []
    assert workspace.database(PATH, options()).executions["_visit"] < 24 * 300


@pytest.mark.parametrize("addend", ["floats[0]", "missing"])
def test_an_edit_to_one_body_checks_that_body_alone(addend):
    helpers = [f"void put{i}(uint at) {{ MatC({i}.5).Store<ROWS>(floats, at * 256, 16); }}" for i in range(20)]
    source = kernel("\n".join([*helpers, "---", *(f"put{i}(group.x);" for i in range(20))]))
    workspace = opened(source)
    workspace.check(PATH, options())
    executions = workspace.database(PATH, options()).executions
    executions.clear()
    workspace.files.open(PATH, source.replace("MatC(7.5)", f"MatC(7.5 + {addend})"))
    assert len(workspace.check(PATH, options())) == (addend == "missing")
    counted = ("trace", "_visit", "_function_findings", "value_findings", "_reached_findings")
    assert [executions[name] for name in counted] == [1, 1, 1, 0, 0]
