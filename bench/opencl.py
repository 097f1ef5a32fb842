"""Races xetal's OpenCL kernels against the hand-written ones of handwritten.cl, on the same device.

    python opencl.py XETAL [NAME ...]

Both sides are timed from inputs in host memory to the result in host memory, in buffers that they keep.
A ratio above 1 means that xetal is faster.  OCL_ICD_VENDORS must leave one device, as it does with PoCL alone.
"""

import argparse
import sys
import time
from typing import Any

import numpy as np

import peers
import race

cl = peers.Lazy("pyopencl")
NAMES = ("threshold", "softmax", "matmul", "life")


def launch(name: str, kernel: Any, queue: Any, buffers: list[Any], shape: tuple[int, ...]) -> Any:
    """Gives the buffer with the result.  `buffers` are one for output, and then the inputs."""
    width = np.int64(shape[-1])
    if name == "threshold":
        kernel(queue, shape, None, *buffers)
    elif name == "softmax":
        kernel(queue, shape[:1], None, *buffers, width)
    elif name == "matmul":
        kernel(queue, shape, (16, 16), *buffers, width)
    else:
        for _ in range(20):
            kernel(queue, shape, None, *buffers, width)
            buffers = buffers[::-1]
        return buffers[1]
    return buffers[0]


def time_handwritten(workload: peers.Workload, queue: Any, program: Any) -> float:
    inputs, want = list(workload.inputs().values()), peers.expected(workload)
    got, kernel = np.empty_like(want), cl.Kernel(program, workload.name)
    buffers = [cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, array.nbytes) for array in (got, *inputs)]
    times: list[float] = []
    while len(times) < 4 or sum(times) < 1.5:
        start = time.perf_counter()
        for buffer, array in zip(buffers[1:], inputs, strict=True):
            cl.enqueue_copy(queue, buffer, array, is_blocking=False)
        cl.enqueue_copy(queue, got, launch(workload.name, kernel, queue, buffers, got.shape))
        times.append(time.perf_counter() - start)
    if not peers.agrees(got, want):
        raise ValueError(f"the hand-written {workload.name} is wrong")
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("xetal")
    parser.add_argument("names", nargs="*", default=NAMES)
    options = parser.parse_args()
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    program = cl.Program(queue.context, (peers.HERE / "handwritten.cl").read_text()).build()
    workloads = peers.load()
    print(f"{queue.device.name}\n{'':14}{'xetal ms':>10}{'by hand':>10}{'ratio':>8}")
    for name in options.names:
        command = [options.xetal, "run", str(peers.HERE / "programs" / f"{name}.xtl"), "--device=opencl", "--math=fast"]
        ours, _ = race.time_xetal(command, workloads[name])
        theirs = time_handwritten(workloads[name], queue, program)
        print(f"{name:14}{1e3 * ours:10.2f}{1e3 * theirs:10.2f}{theirs / ours:8.2f}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
