"""Races `--device cuda` against JAX and CuPy on the same card.

    python gpu.py XETAL [NAME ...] [--peers jax,cupy] [--module FILE] [--json FILE]

Every result is checked against NumPy's.  Each side has two times: `card`, with the inputs already there
and the result left there, and `whole`, from host memory to host memory.  xetal runs with `--math fast`, as
the peers reorder sums too.  CuPy runs each workload's NumPy version.  A ratio above 1 means that xetal is
faster than the best peer.  Bandwidth counts each input and the result once, so it is a floor; the peak is
the card's memory clock times its bus.
"""

import argparse
import ctypes
import functools
import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

import peers

MEMORY_CLOCK_KHZ, BUS_BITS = 36, 37  # CUdevice_attribute
REPEATS = 5


@dataclass
class Times:
    """The best of several runs, in seconds."""

    card: float
    whole: float


def peak_bandwidth() -> float:
    """Bytes a second of the first card, whose memory moves data twice a cycle."""
    driver, card = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(card), 0):
        raise OSError("NVIDIA's driver finds no card")

    def ask(attribute: int) -> int:
        answer = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(answer), attribute, card)
        return answer.value

    return 2e3 * ask(MEMORY_CLOCK_KHZ) * ask(BUS_BITS) / 8


def time_xetal(xetal: str, program: Path, folder: Path) -> Times:
    binds = [f"--bind={file.stem}=@{file}" for file in folder.glob("[!_]*.npy")]
    stats = folder / "_stats.json"
    command = [xetal, "run", str(program), "--device=cuda", "--math=fast", *binds]
    samples = []
    for _ in range(3):  # `kernel_seconds` is that of a process's last run
        options = [f"--save={folder / '_result.npy'}", f"--stats={stats}", f"--repeat={REPEATS}"]
        subprocess.run([*command, *options], check=True)
        samples.append(json.loads(stats.read_text()))
    return Times(min(each["kernel_seconds"] for each in samples), min(min(each["runs"]) for each in samples))


def best_time(call: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def work_as_peer(workload: peers.Workload, peer: str, folder: Path) -> Times:
    """Runs in a process of its own, since each peer takes much of the card's memory."""
    library = importlib.import_module(peer)
    if peer == "jax":
        library.config.update("jax_enable_x64", True)
        card = library.devices("gpu")[0]
        kernel = library.jit(getattr(workload, peer))
        upload = functools.partial(library.device_put, device=card)
        download, wait = np.asarray, library.block_until_ready
    else:
        kernel, upload, download = workload.numpy, library.asarray, library.asnumpy

        def wait(_: object) -> None:
            library.cuda.Device().synchronize()

    inputs = workload.inputs()

    def whole() -> Any:
        result = kernel(**{name: upload(array) for name, array in inputs.items()})
        return download(result[0])[: int(result[1])] if isinstance(result, tuple) else download(result)

    np.save(folder / "_result.npy", whole())
    resident = {name: upload(array) for name, array in inputs.items()}
    return Times(best_time(lambda: wait(kernel(**resident))), best_time(whole))


def time_peer(module: Path, name: str, peer: str, folder: Path) -> Times:
    command = [sys.executable, __file__, "--worker", str(module), name, peer, str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ValueError(done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}")
    return Times(**json.loads(done.stdout))


def race(workload: peers.Workload, options: argparse.Namespace) -> tuple[dict[str, Times], int]:
    """The times of each side that gave the right result, and the bytes of the inputs and the result."""
    want = peers.expected(workload)
    times = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peers.save_inputs(workload, folder)
        program = options.module.parent / "programs" / f"{workload.name}.xtl"
        for side in ["xetal", *filter(None, options.peers.split(","))]:
            try:
                if side == "xetal":
                    taken = time_xetal(options.xetal, program, folder)
                else:
                    taken = time_peer(options.module, workload.name, side, folder)
                if not peers.agrees(np.load(folder / "_result.npy"), want):
                    raise ValueError("wrong result")
                times[side] = taken
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                print(f"{workload.name:14}{side} failed: {error}")
    return times, want.nbytes + sum(array.nbytes for array in workload.inputs().values())


def row(name: str, times: dict[str, Times], traffic: int, peak: float) -> str:
    ours, rivals = times["xetal"], [each for side, each in times.items() if side != "xetal"]
    bandwidth = traffic / ours.card
    text = f"{name:14}{1e3 * ours.card:10.3f}{1e3 * ours.whole:10.2f}{bandwidth / 1e9:9.1f}{bandwidth / peak:9.0%}"
    if not rivals:
        return text
    card, whole = min(each.card for each in rivals), min(each.whole for each in rivals)
    return text + f"{1e3 * card:10.3f}{1e3 * whole:10.2f}{card / ours.card:8.2f}{whole / ours.whole:8.2f}"


def main() -> int:
    if sys.argv[1:2] == ["--worker"]:
        module, name, peer, folder = sys.argv[2:]
        print(json.dumps(asdict(work_as_peer(peers.load(Path(module))[name], peer, Path(folder)))))
        return 0
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("xetal")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--peers", default="jax,cupy")
    parser.add_argument("--module", type=Path, default=peers.HERE / "workloads.py")
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    workloads = peers.load(options.module)
    if unknown := set(options.names) - set(workloads):
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    try:
        peak = peak_bandwidth()
    except OSError as error:
        parser.exit(1, f"this race needs an NVIDIA card: {error}\n")

    print(
        f"the card's peak is {peak / 1e9:.0f} GB/s\n{'':14}{'xetal, ms':>20}{'':18}{'best peer, ms':>20}{'ratio':>16}"
    )
    print(f"{'':14}{'card':>10}{'whole':>10}{'GB/s':>9}{'of peak':>9}{'card':>10}{'whole':>10}{'card':>8}{'whole':>8}")
    results = {}
    for name in options.names or workloads:
        times, traffic = race(workloads[name], options)
        results[name] = {"bytes": traffic} | {side: asdict(each) for side, each in times.items()}
        if "xetal" in times:
            print(row(name, times, traffic, peak), flush=True)
    if options.json:
        options.json.write_text(json.dumps({"peak": peak, "rows": results}))
    return 0 if all("xetal" in each for each in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
