"""caps, devices and explain."""

import json
import re
from pathlib import Path

import pytest

from coopc.rules import catalogue


def caps(coopls, *arguments):
    (entry,) = json.loads(coopls("caps", *arguments, "--format", "json").stdout)["entry_points"]
    return entry


def statuses(entry):
    return {verdict["name"]: verdict["status"] for verdict in entry["portability"]}


def test_caps_names_the_line_behind_each_need(coopls, gemm):
    line = int(re.search(r"StorageBuffer16BitAccess .*gemm.slang:(\d+)", coopls("caps", gemm).stdout)[1])
    assert "TileA.Load" in gemm.read_text().splitlines()[line - 1]
    (need,) = (each for each in caps(coopls, gemm)["features"] if each["name"] == "storageBuffer16BitAccess")
    assert need["place"]["line"] == line


def test_caps_puts_refusals_in_the_table(coopls, gemm):
    options = gemm, "--target", "metal", "--device", "intel-xe2"
    assert statuses(caps(coopls, *options)).items() >= {"vulkan": "runs", "metal": "no", "intel-xe2": "no"}.items()
    assert re.search(r"intel-xe2 +no +has no multiply-add 16x16x16", coopls("caps", *options).stdout)


def test_caps_of_a_binary_equal_those_of_its_source(coopls, gemm):
    coopls("compile", gemm, "-o", "gemm.spv")
    source, binary = caps(coopls, gemm), caps(coopls, "gemm.spv")
    assert binary["metadata"] == source["metadata"]
    assert [each["name"] for each in binary["capabilities"]] == [each["name"] for each in source["capabilities"]]
    assert statuses(binary).items() < statuses(source).items()


def test_caps_follow_specialization_constants(coopls, glsl_module):
    (combination,) = caps(coopls, glsl_module, "--set", "TILE=32")["metadata"]["vulkan"]["matrix_combinations"]
    assert (combination["m"], combination["a"], combination["result"]) == (32, "half", "float")


def test_caps_lists_vectors_for_each_target(coopls, write):
    source = """RWByteAddressBuffer data;
    ByteAddressBuffer weights;
    typealias Type = CoopVecComponentType;
    [numthreads(1, 1, 1)] void main() {
        let x = coopVecLoad<16, half>(data, 0);
        let layout = CoopVecMatrixLayout.RowMajor;
        coopVecMatMul<half, 8>(x, Type.Float16, weights, 0, Type.Float16, layout, false, 32).store(data, 0);
    }"""
    said = coopls("caps", write("a.slang", source), "--target", "vulkan", "--target", "cuda").stdout
    assert "Vector types (vulkan)\n  half  up to 16\n" in said
    assert "half as half  matrix half  no bias  -> half" in said
    assert "(cuda)" not in said


def test_caps_needs_a_sound_entry_point(coopls, write):
    assert "no entry point" in coopls("caps", write("a.slang", "void f() {}"), status=1).stderr
    assert "error[" in coopls("caps", write("a.slang", "void f() { missing; }"), status=1).stderr


def test_a_truncated_binary_is_refused(coopls, write, glsl_module):
    write("cut.spv", Path(glsl_module).read_bytes()[:-10])
    assert "cut.spv is not valid SPIR-V" in coopls("caps", "cut.spv", status=2).stderr


def test_devices_lists_local_and_built_in_ones(coopls):
    assert re.search(r"0 +llvmpipe .* cpu +8 lanes.*\n(.*\n)+ +nvidia-h200 +32 lanes", coopls("devices").stdout)
    assert "8x8x8 f16 f16 f32 f32 subgroup" in coopls("devices", "0").stdout
    assert json.loads(coopls("devices", "amd-rdna3", "--format", "json").stdout)["subgroup_size"] == 64


def test_a_saved_or_local_device_serves_checks(coopls, write, gemm):
    coopls("devices", "--save", "mine.json")
    write("a.slang", gemm.read_text().replace("TILE = 16", "TILE = 12"))
    for device in ("mine.json", "local"):
        assert "llvmpipe" in coopls("check", "a.slang", "--device", device, status=1).stdout
    assert [
        status for name, status in statuses(caps(coopls, gemm, "--device", "mine.json")).items() if "pipe (" in name
    ] == ["runs"]


def test_devices_without_a_driver(coopls, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", "nowhere.json")
    listed = json.loads(coopls("devices", "--format", "json").stdout)
    assert listed["local"] == [] and "no Vulkan driver" in listed["local_error"] and listed["built_in"]
    assert "no Vulkan driver" in coopls("devices", "--save", "mine.json", status=1).stderr
    assert not Path("mine.json").exists()


@pytest.mark.parametrize("name", ["7", "voodoo"])
def test_an_unknown_device(coopls, name):
    assert "there is no" in coopls("devices", name, status=2).stderr


def test_every_listed_code_has_a_page(coopls):
    codes = [line.split()[0] for line in coopls("explain").stdout.splitlines()]
    assert {*catalogue(), "run-race", "unsupported", "invalid-setting"} <= set(codes)
    for code in codes:
        assert coopls("explain", code).stdout.startswith(f"# {code}")


def test_explain_suggests_a_near_code(coopls):
    assert "did you mean `optix-packed-input`" in coopls("explain", "optix-packed-inputs", status=2).stderr
