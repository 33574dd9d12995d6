"""Installs test tools under .tools, with nothing but Python. Usage: install_tools.py (vulkan | slang | editor)..."""

import asyncio
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import rattler

TOOLS = Path(__file__).resolve().parent.parent / ".tools"

# Linux distributions' own builds are often older than cooperative matrices.
PACKAGES = {
    "vulkan": [
        "mesa-lavapipe 26.2.*",
        "libvulkan-loader >=1.4",
        "vulkan-validation-layers >=1.4.341",
        "spirv-tools >=2026.2",
        "spirv-headers 1.4.350.*",
        "glslang >=16",
    ],
    "editor": ["code-server 4.114.*"],
    "slang": ["slangtorch==1.3.22"],
}


async def install_from_conda_forge(packages: list[str], prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def install_slangc(packages: list[str], prefix: Path) -> None:
    """slangtorch is how Slang's authors put slangc on PyPI. Its dependency, PyTorch, is not needed."""
    if sysconfig.get_platform() != "linux-x86_64":
        print("There is no slangc for this platform, so the tests that compare with it will skip", file=sys.stderr)
        prefix.mkdir(parents=True)
        return
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--no-deps", "--target", str(prefix), *packages], check=True)
    (prefix / "slangtorch" / "bin" / "slangc").chmod(0o755)


def install(name: str) -> None:
    prefix, packages = TOOLS / name, PACKAGES[name]
    stamp, wanted = prefix / "installed.txt", "\n".join([str(prefix), *packages])
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {', '.join(packages)} in .tools/{name}", file=sys.stderr, flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    if name == "slang":
        install_slangc(packages, prefix)
    else:
        asyncio.run(install_from_conda_forge(packages, prefix))
    stamp.write_text(wanted)


if __name__ == "__main__":
    if not sys.argv[1:] or not PACKAGES.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    for tool in sys.argv[1:]:
        install(tool)
