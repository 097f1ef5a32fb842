"""The two flavours of SPIR-V, and the two ways to run them."""

import ctypes
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Xetal, build_library

EXAMPLES = ROOT / "examples"
# Tables, shared memory, loops, checks and an atomic.
VARIED = """
v := (r_ange 5003) m_od 97
m := 19 21 r_eshape s_in v
'+ r_/ r_avel m '+ '* i_nner o_\\ e_xp m
3 t_ake g_rade 1000 d_iv 1 + v
'+ r_/ v a_mend (1 + v, r_ange 5003)
"""

on_spirv = pytest.mark.parametrize("device", ["spirv"])


@pytest.mark.parametrize(
    ("target", "rules", "version", "model"),
    [("spirv", "vulkan1.2", 0x10300, "GLCompute"), ("spirv-opencl", "opencl1.2", 0x10000, "Kernel")],
)
@pytest.mark.parametrize("source", [VARIED, "1 + 1"], ids=["varied", "no kernel"])
def test_emit_shows_text_and_writes_a_valid_binary(
    xetal: Xetal, source: str, target: str, rules: str, version: int, model: str
) -> None:
    emit = ["emit", "-e", source, f"--target={target}"]
    shown = xetal(*emit, env={"VK_ICD_FILENAMES": "none", "OCL_ICD_VENDORS": xetal.folder})
    assert any(f"OpEntryPoint {model}" in line for line in shown.lines)
    assert xetal(*emit, "-o", "k.spv").lines == []
    module = xetal.folder / "k.spv"
    assert struct.unpack_from("<2I", module.read_bytes()) == (0x07230203, version)
    subprocess.run(["spirv-val", "--target-env", rules, module], check=True)
    assert subprocess.check_output(["spirv-dis", module], text=True) == shown.output


@pytest.mark.parametrize("target", ["spirv", "spirv-opencl"])
def test_a_device_without_64_bit_floats_is_asked_for_none(xetal: Xetal, target: str) -> None:
    assert "Float64" in xetal("emit", "-e", VARIED, f"--target={target}").output
    code = "\n".join(xetal("emit", "-e", VARIED, f"--target={target}", "--arch=adreno-702").lines)
    assert "OpTypeFloat 32" in code
    assert "Float64" not in code


def test_without_a_driver_the_error_says_what_to_install(xetal: Xetal) -> None:
    got = xetal.eval("1 + 1 2", "--device=spirv", env={"VK_ICD_FILENAMES": "none", "OCL_ICD_VENDORS": xetal.folder})
    assert (got.status, got.code, got.output) == (1, "no-device", "")
    assert "mesa-vulkan-drivers" in got.stderr


@on_spirv
def test_the_validation_layer_is_watching(xetal: Xetal, device: str) -> None:
    """It prints on standard output, so any other test that passes has had no message from it."""
    got = xetal.eval("1 + 1 2", f"--device={device}", env={"VK_LOADER_DEBUG": "layer"})
    assert got.lines == ["2 3"]
    assert re.search(r'Inserted device layer "?VK_LAYER_KHRONOS_validation', got.stderr)


class Hash128(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


def checksum(data: bytes) -> bytes:
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    xxh3.restype = Hash128
    found = xxh3(data, ctypes.c_size_t(len(data)))
    return b"%016x%016x" % (found.high, found.low)


@on_spirv
@pytest.mark.parametrize("field", ["magic", "version", "bound"])
def test_a_module_with_a_broken_header_never_reaches_the_driver(xetal: Xetal, device: str, field: str) -> None:
    def compiled() -> int:
        got = xetal.eval("3 * 1 2", f"--device={device}", env={"XETAL_CACHE_DIR": xetal.folder / "cache"})
        assert (got.lines, got.stderr) == (["3 6"], "")
        return int(got.stats["compiled"])

    assert (compiled(), compiled()) == (1, 0)
    offset = {"magic": 0, "version": 4, "bound": 12}[field]
    for entry in (xetal.folder / "cache").glob("*.kernel"):
        form, key, old_checksum, rest = entry.read_bytes().split(b"\n", 3)
        assert checksum(rest) == old_checksum  # So the cache will take the new entry for a whole one.
        if (start := rest.find(struct.pack("<I", 0x07230203))) >= 0:
            rest = rest[: start + offset] + struct.pack("<I", 1) + rest[start + offset + 4 :]
            entry.write_bytes(b"\n".join([form, key, checksum(rest), rest]))
    assert (compiled(), compiled()) == (1, 0)


@on_spirv
def test_a_second_run_hands_the_driver_its_pipeline_cache(
    xetal: Xetal, device: str, faulty_vulkan: dict[str, str]
) -> None:
    env = faulty_vulkan | {"VULKAN_FAULT": "cache", "XETAL_CACHE_DIR": str(xetal.folder / "cache")}
    first, second = (xetal.eval("3 * 1 2", f"--device={device}", env=env) for _ in range(2))
    assert (first.lines, set(first.stderr.split())) == (["3 6"], {"cold"})
    assert (second.lines, second.stderr) == (["3 6"], "warm\n")


@pytest.fixture(scope="session", params=["llvm-spirv", "a driver"])
def opencl_with_spirv(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """The variables under which `spirv:0` is an OpenCL device."""
    no_vulkan = {"VK_ICD_FILENAMES": "none"}
    if request.param == "llvm-spirv":
        layer = build_library("spirv_opencl.cpp", tmp_path_factory.mktemp("layer") / "spirv.so")
        return no_vulkan | {"OCL_ICD_VENDORS": "pocl.icd", "OPENCL_LAYERS": str(layer)}
    vendors = os.environ.get("XETAL_SPIRV_OPENCL_VENDORS")
    if not vendors:
        pytest.skip("XETAL_SPIRV_OPENCL_VENDORS names no OpenCL driver that takes SPIR-V")
    return no_vulkan | {"OCL_ICD_VENDORS": str(Path(vendors).resolve())}


@pytest.mark.parametrize("device", ["cpu"])  # So that the quick tier runs it.
def test_opencl_runs_the_kernel_flavour(xetal: Xetal, device: str, opencl_with_spirv: dict[str, str]) -> None:
    env = opencl_with_spirv | {"XETAL_CACHE_DIR": str(xetal.folder / "cache")}
    assert re.search(r"^spirv:0 .*through OpenCL$", xetal("devices", env=env).output, re.MULTILINE)
    expected = xetal.eval(VARIED, "--device=eval").lines
    cold, warm = (xetal.eval(VARIED, "--device=spirv", env=env) for _ in range(2))
    assert (cold.lines, cold.stats["host_items"], cold.stats["replays"]) == (expected, 0, 0)
    assert (warm.lines, warm.stats["compiled"]) == (expected, 0)


@pytest.mark.full
@on_spirv
def test_opencl_meets_the_baselines_from_spirv(xetal: Xetal, device: str, opencl_with_spirv: dict[str, str]) -> None:
    got = xetal("baseline", "check", EXAMPLES, f"--device={device}", env=opencl_with_spirv, timeout=900)
    assert got.status == 0, got.output + got.stderr
