"""How xetal's time changes with a second thread, and with ten times the data.

    python scaling.py XETAL

Each time is the best warm run in fast mode, with the two sides taking turns.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import peers

COMPUTE_BOUND = ("black_scholes", "matmul", "mandelbrot", "nbody", "collatz")
LINEAR = ("threshold", "saxpy", "poly_sum", "int_mod", "black_scholes", "scan_filter")
SMALL = 8 << 20  # items: twice the largest cache that xetal counts on


def save(folder: Path, inputs: dict[str, peers.Array]) -> list[str]:
    folder.mkdir(exist_ok=True)
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
    return [f"--bind={name}=@{folder / name}.npy" for name in inputs]


def duel(xetal: str, name: str, folder: Path, *sides: list[str]) -> list[float]:
    stats = folder / "stats.json"
    command = [xetal, "run", str(peers.HERE / "programs" / f"{name}.xtl"), "--math=fast", "--repeat=6"]

    def best(words: list[str]) -> float:
        subprocess.run([*command, *words, f"--save={folder / 'result.npy'}", f"--stats={stats}"], check=True)
        return float(min(json.loads(stats.read_text())["runs"]))

    return [min(times) for times in zip(*([best(side) for side in sides] for _ in range(2)), strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("xetal")
    xetal, workloads = parser.parse_args().xetal, peers.load()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        print(f"{'':14}{'1 thread':>10}{'2 threads':>10}{'gain':>8}")
        for name in COMPUTE_BOUND:
            binds = save(folder, workloads[name].inputs())
            one, two = duel(xetal, name, folder, [*binds, "--threads=1"], [*binds, "--threads=2"])
            print(f"{name:14}{1e3 * one:10.2f}{1e3 * two:10.2f}{one / two:8.2f}", flush=True)
        print(f"\n{'':14}{'8M items':>10}{'80M items':>10}{'factor':>8}")
        for name in LINEAR:
            inputs = workloads[name].inputs()
            sides = [
                save(folder / str(n), {k: np.resize(v, n) for k, v in inputs.items()}) for n in (SMALL, 10 * SMALL)
            ]
            small, large = duel(xetal, name, folder, *sides)
            print(f"{name:14}{1e3 * small:10.2f}{1e3 * large:10.2f}{large / small:8.2f}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
