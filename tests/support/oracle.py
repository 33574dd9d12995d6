"""slangc, as the judge of what Slang means."""

import json
import shutil
import subprocess

import pytest

needs_slangc = pytest.mark.skipif(not shutil.which("slangc"), reason="slangc is not installed")


def slangc(path, folder, entry="main"):
    """Its module and its reflection."""
    module, reflection = folder / "slangc.spv", folder / "slangc.json"
    command = ["slangc", path, "-target", "spirv", "-O0", "-entry", entry, "-stage", "compute"]
    done = subprocess.run([*command, "-o", module, "-reflection-json", reflection], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return module.read_bytes(), json.loads(reflection.read_text())
