"""The benchmark's workloads: seeded inputs and each peer's version.  Run them with peers.py.

Inputs and results are float64 or int64, and indices are 1-origin.  A definition fixes the
result, not the method: a peer may narrow types, select instead of sorting, or stop early.
No Int overflows, and no peer checks for it.  PyTorch appears only where its kernels are contenders.
"""

import math
from typing import Any

import numpy as np

from peers import Lazy, Tensor, Workload, aligned, call_c, run_c

Array = Any  # that of whichever peer runs the function, as several may share one body

special, nb, pt = Lazy("scipy.special"), Lazy("numba"), Lazy("torch")
jnp, lax, jnn = Lazy("jax.numpy"), Lazy("jax.lax"), Lazy("jax.nn")

M = 1 << 20


class Threshold(Workload):
    name = "threshold"
    definition = "max(0, x * (x > 0.5)), for 16M Floats x"

    def inputs(self) -> dict[str, Array]:
        return {"x": self.rng().standard_normal(16 * M)}

    @staticmethod
    def numpy(x: Array) -> Array:
        y = x * (x > 0.5)
        return np.maximum(y, 0, out=y)

    @staticmethod
    def jax(x: Array) -> Array:
        return jnp.maximum(x * (x > 0.5), 0)

    @staticmethod
    def numba(x: Array) -> Array:
        out = np.empty_like(x)
        for i in nb.prange(x.size):
            y = x[i] if x[i] > 0.5 else 0.0
            out[i] = y if y > 0 else 0.0
        return out

    @staticmethod
    def c(x: Array) -> Array:
        return run_c("threshold", aligned(x.shape), x, x.size)


class Saxpy(Workload):
    name = "saxpy"
    definition = "2.5 * x + y, for 16M Floats x and y"

    def inputs(self) -> dict[str, Array]:
        return dict(zip("xy", self.rng().standard_normal((2, 16 * M)), strict=True))

    @staticmethod
    def numpy(x: Array, y: Array) -> Array:
        return 2.5 * x + y

    jax = numpy

    @staticmethod
    def numba(x: Array, y: Array) -> Array:
        out = np.empty_like(x)
        for i in nb.prange(x.size):
            out[i] = 2.5 * x[i] + y[i]
        return out

    @staticmethod
    def torch(x: Tensor, y: Tensor) -> Tensor:
        return pt.add(y, x, alpha=2.5)

    @staticmethod
    def c(x: Array, y: Array) -> Array:
        return run_c("saxpy", aligned(x.shape), x, y, x.size)


def horner(x: Array) -> Array:
    return 1 + x * (2 + x * (3 + x * (4 + x * (5 + x * (6 + x * (7 + x * (8 + x * 9)))))))


class PolySum(Workload):
    name = "poly_sum"
    definition = "the scalar sum of 1 + 2x + 3x^2 + ... + 9x^8 (Horner's rule), over 32M Floats x"

    def inputs(self) -> dict[str, Array]:
        return {"x": self.rng().uniform(-1, 1, 32 * M)}

    @staticmethod
    def numpy(x: Array) -> Array:
        return horner(x).sum()

    @staticmethod
    def jax(x: Array) -> Array:
        blocks = x.reshape(-1, 1 << 17)  # XLA does not fuse into a whole-array sum
        return lax.scan(lambda total, v: (total + horner(v), None), jnp.zeros(1 << 17), blocks)[0].sum()

    @staticmethod
    def numba(x: Array) -> float:
        total = 0.0
        for i in nb.prange(x.size):
            v = x[i]
            total += 1 + v * (2 + v * (3 + v * (4 + v * (5 + v * (6 + v * (7 + v * (8 + v * 9)))))))
        return total

    @staticmethod
    def c(x: Array) -> Array:
        return run_c("poly_sum", aligned(()), x, x.size)


class IntMod(Workload):
    name = "int_mod"
    definition = "n * (n mod 2) + (n mod 7) + (n div 10), mod and div floored, for 16M Ints n of either sign"

    def inputs(self) -> dict[str, Array]:
        return {"n": self.rng().integers(-(10**12), 10**12, 16 * M)}

    @staticmethod
    def numpy(n: Array) -> Array:
        return n * (n & 1) + (n - n // 7 * 7) + n // 10  # NumPy vectorises // but not %

    @staticmethod
    def jax(n: Array) -> Array:
        return n * (n & 1) + n % 7 + n // 10

    @staticmethod
    def numba(n: Array) -> Array:
        out = np.empty_like(n)
        for i in nb.prange(n.size):
            out[i] = n[i] * (n[i] & 1) + n[i] % 7 + n[i] // 10
        return out

    @staticmethod
    def c(n: Array) -> Array:
        return run_c("int_mod", aligned(n.shape, np.int64), n, n.size)


class BlackScholes(Workload):
    name = "black_scholes"
    definition = (
        "s * N(d) - k * exp(-0.02 t) * N(d - w), where w = 0.3 sqrt(t), d = (log(s / k) + 0.065 t) / w"
        " and N(u) = (1 + erf(u / sqrt 2)) / 2, for 4M Floats s, k and t"
    )

    def inputs(self) -> dict[str, Array]:
        rng, n = self.rng(), 4 * M
        return {"s": rng.uniform(50, 150, n), "k": rng.uniform(50, 150, n), "t": rng.uniform(0.25, 5, n)}

    @staticmethod
    def numpy(s: Array, k: Array, t: Array) -> Array:
        w = 0.3 * np.sqrt(t)
        d = (np.log(s / k) + 0.065 * t) / w
        return s * special.ndtr(d) - k * np.exp(-0.02 * t) * special.ndtr(d - w)

    @staticmethod
    def jax(s: Array, k: Array, t: Array) -> Array:
        w = 0.3 * jnp.sqrt(t)
        d = (jnp.log(s / k) + 0.065 * t) / w
        a, b = lax.erf(d * math.sqrt(0.5)), lax.erf((d - w) * math.sqrt(0.5))
        return 0.5 * (s * (1 + a) - k * jnp.exp(-0.02 * t) * (1 + b))

    @staticmethod
    def numba(s: Array, k: Array, t: Array) -> Array:
        out = np.empty_like(s)
        for i in nb.prange(s.size):
            w = 0.3 * math.sqrt(t[i])
            d = (math.log(s[i] / k[i]) + 0.065 * t[i]) / w
            a, b = math.erf(d * math.sqrt(0.5)), math.erf((d - w) * math.sqrt(0.5))
            out[i] = 0.5 * (s[i] * (1 + a) - k[i] * math.exp(-0.02 * t[i]) * (1 + b))
        return out

    @staticmethod
    def torch(s: Tensor, k: Tensor, t: Tensor) -> Tensor:
        w = t.sqrt().mul_(0.3 * math.sqrt(2))
        d = (s / k).log_().add_(t, alpha=0.065).div_(w)
        b = d.sub(w, alpha=0.5).erf_().add_(1).mul_(k).mul_((-0.02 * t).exp_())
        return d.erf_().add_(1).mul_(s).sub_(b).mul_(0.5)

    @staticmethod
    def c(s: Array, k: Array, t: Array) -> Array:
        return run_c("black_scholes", aligned(s.shape), s, k, t, s.size)


class Softmax(Workload):
    name = "softmax"
    definition = "e / (row sum of e), where e = exp(x - row maximum of x), for a 4096 x 1024 Float x"

    def inputs(self) -> dict[str, Array]:
        return {"x": self.rng().standard_normal((4096, 1024))}

    @staticmethod
    def numpy(x: Array) -> Array:
        e = x - x.max(axis=1, keepdims=True)
        np.exp(e, out=e)
        e *= 1 / e.sum(axis=1, keepdims=True)
        return e

    @staticmethod
    def jax(x: Array) -> Array:
        return jnn.softmax(x, axis=1)

    @staticmethod
    def numba(x: Array) -> Array:
        out = np.empty_like(x)
        for i in nb.prange(x.shape[0]):
            top, total = x[i, 0], 0.0
            for j in range(x.shape[1]):
                top = max(top, x[i, j])
            for j in range(x.shape[1]):
                out[i, j] = math.exp(x[i, j] - top)
                total += out[i, j]
            for j in range(x.shape[1]):
                out[i, j] /= total
        return out

    @staticmethod
    def torch(x: Tensor) -> Tensor:
        return x.softmax(1)

    @staticmethod
    def c(x: Array) -> Array:
        return run_c("softmax", aligned(x.shape), x, *x.shape)


class Matmul(Workload):
    name = "matmul"
    definition = "the matrix product of a and b, both 1024 x 1024 Floats"

    def inputs(self) -> dict[str, Array]:
        return dict(zip("ab", self.rng().standard_normal((2, 1024, 1024)), strict=True))

    @staticmethod
    def numpy(a: Array, b: Array) -> Array:
        return a @ b

    jax = torch = numpy

    @staticmethod
    def numba(a: Array, b: Array) -> Array:
        n, parts = len(a), 2
        out = np.empty((n, b.shape[1]))
        for p in nb.prange(parts):  # BLAS, as no hand loop comes near it
            lo, hi = p * n // parts, (p + 1) * n // parts
            np.dot(a[lo:hi], b, out[lo:hi])
        return out

    @staticmethod
    def c(a: Array, b: Array) -> Array:
        return run_c("matmul", aligned(a.shape), a, b, len(a))


class Life(Workload):
    name = "life"
    definition = (
        "20 times b = (s = 3) or (b and s = 4), where s is the sum of the 9 rotations of b by -1, 0, 1"
        " along both axes, for a 1024 x 1024 board b of Ints 0 and 1"
    )

    def inputs(self) -> dict[str, Array]:
        return {"b": self.rng().integers(0, 2, (1024, 1024))}

    @staticmethod
    def numpy(b: Array) -> Array:
        b = b.astype(np.uint8)
        for _ in range(20):
            v = b + np.roll(b, 1, 0) + np.roll(b, -1, 0)
            s = v + np.roll(v, 1, 1) + np.roll(v, -1, 1)
            b = (((s - b) | b) == 3).view(np.uint8)
        return b.astype(np.int64)

    @staticmethod
    def jax(b: Array) -> Array:
        def step(_: int, b: Array) -> Array:
            v = b + jnp.roll(b, 1, 0) + jnp.roll(b, -1, 0)
            s = v + jnp.roll(v, 1, 1) + jnp.roll(v, -1, 1)
            return (((s - b) | b) == 3).astype(np.uint8)

        return lax.fori_loop(0, 20, step, b.astype(np.uint8)).astype(np.int64)

    @staticmethod
    def numba(b: Array) -> Array:
        n = len(b)
        now, new = np.empty((n, n + 2), np.uint8), np.empty((n, n + 2), np.uint8)  # with wrapped row ends
        for i in nb.prange(n):
            for j in range(n):
                now[i, j + 1] = b[i, j]
            now[i, 0], now[i, n + 1] = b[i, n - 1], b[i, 0]
        for _ in range(20):
            for i in nb.prange(n):
                u, m, d = now[np.int64(i) - 1], now[i], now[np.int64(i) + 1 - n]
                for j in range(n):
                    s = u[j] + u[j + 1] + u[j + 2] + m[j] + m[j + 2] + d[j] + d[j + 1] + d[j + 2]
                    new[i, j + 1] = np.uint8(s | m[j + 1]) == 3
                new[i, 0], new[i, n + 1] = new[i, n], new[i, 1]
            now, new = new, now
        out = np.empty_like(b)
        for i in nb.prange(n):
            for j in range(n):
                out[i, j] = now[i, j + 1]
        return out

    @staticmethod
    def c(b: Array) -> Array:
        return run_c("life", aligned(b.shape, np.int64), b, len(b), 20)


class Mandelbrot(Workload):
    name = "mandelbrot"
    definition = (
        "at [i, j], the Int count of the 64 steps z = z^2 + (re[j] + im[i] I), from z = 0,"
        " that come before the first to give |z|^2 > 4, for 2048 Floats re and im"
    )

    def inputs(self) -> dict[str, Array]:
        centres = (np.arange(2048) + 0.5) / 2048
        return {"re": 2.5 * centres - 2, "im": 2.5 * centres - 1.25}

    @staticmethod
    def numpy(re: Array, im: Array) -> Array:
        c = re + 1j * im[:, None]
        z, count = np.zeros_like(c), np.zeros(c.shape, np.uint8)
        with np.errstate(over="ignore", invalid="ignore"):  # an escaped z never comes back
            for _ in range(64):
                z *= z
                z += c
                count += z.real**2 + z.imag**2 <= 4
        return count.astype(np.int64)

    @staticmethod
    def jax(re: Array, im: Array) -> Array:
        def step(_: int, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            x, y, count = state
            x, y = x * x - y * y + re, 2 * x * y + im[:, None]
            return x, y, count + (x * x + y * y <= 4)

        zero = jnp.zeros((im.size, re.size))
        return lax.fori_loop(0, 64, step, (zero, zero, zero.astype(np.int64)), unroll=True)[2]

    @staticmethod
    def numba(re: Array, im: Array) -> Array:
        out = np.empty((im.size, re.size), np.int64)
        for i in nb.prange(im.size):
            x, y, ci = np.empty(128), np.empty(128), im[i]
            for lo in range(0, re.size, 128):  # a block vectorises, and stops once all of it has escaped
                c, count = re[lo : lo + 128], out[i, lo : lo + 128]
                for j in range(c.size):
                    x[j] = y[j] = count[j] = 0
                for _ in range(16):
                    alive = 0
                    for j in range(c.size):
                        u, v, inside = x[j], y[j], 0
                        for _ in range(4):
                            u, v = u * u - v * v + c[j], 2 * u * v + ci
                            inside += u * u + v * v <= 4
                        x[j], y[j] = u, v
                        count[j] += inside
                        alive += inside
                    if not alive:
                        break
        return out

    @staticmethod
    def c(re: Array, im: Array) -> Array:
        return run_c("mandelbrot", aligned((im.size, re.size), np.int64), re, im, re.size, im.size)


class Nbody(Workload):
    name = "nbody"
    definition = (
        "the 3 x 2048 array whose column i is the sum over j of m[j] * d / (|d|^2 + 0.01)^1.5,"
        " where d = (x[j] - x[i], y[j] - y[i], z[j] - z[i]), for 2048 Floats x, y, z and m"
    )

    def inputs(self) -> dict[str, Array]:
        rng = self.rng()
        return dict(zip("xyz", rng.standard_normal((3, 2048)), strict=True)) | {"m": rng.uniform(0.5, 1.5, 2048)}

    @staticmethod
    def numpy(x: Array, y: Array, z: Array, m: Array) -> Array:
        dx, dy, dz = (p - p[:, None] for p in (x, y, z))
        r = dx * dx + dy * dy + dz * dz + 0.01
        w = m / (r * np.sqrt(r))
        return np.stack([np.vecdot(w, d) for d in (dx, dy, dz)])

    @staticmethod
    def jax(x: Array, y: Array, z: Array, m: Array) -> Array:
        def pull(j: int, a: tuple[Array, ...]) -> tuple[Array, ...]:  # faster than the outer products
            dx, dy, dz = x[j] - x, y[j] - y, z[j] - z
            r = dx * dx + dy * dy + dz * dz + 0.01
            w = m[j] / (r * jnp.sqrt(r))
            return a[0] + w * dx, a[1] + w * dy, a[2] + w * dz

        return jnp.stack(lax.fori_loop(0, x.size, pull, (jnp.zeros_like(x),) * 3))

    @staticmethod
    def numba(x: Array, y: Array, z: Array, m: Array) -> Array:
        out = np.empty((3, x.size))
        for i in nb.prange(x.size):
            ax = ay = az = 0.0
            for j in range(x.size):
                dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
                r = dx * dx + dy * dy + dz * dz + 0.01
                w = m[j] / (r * math.sqrt(r))
                ax += w * dx
                ay += w * dy
                az += w * dz
            out[0, i], out[1, i], out[2, i] = ax, ay, az
        return out

    @staticmethod
    def c(x: Array, y: Array, z: Array, m: Array) -> Array:
        return run_c("nbody", aligned((3, x.size)), x, y, z, m, x.size)


class ScanFilter(Workload):
    name = "scan_filter"
    definition = "the inclusive prefix sums of x, kept where x > 0, for 16M Ints x"

    def inputs(self) -> dict[str, Array]:
        return {"x": self.rng().integers(-1000, 1001, 16 * M)}

    @staticmethod
    def numpy(x: Array) -> Array:
        return np.cumsum(x).compress(x > 0)

    @staticmethod
    def jax(x: Array) -> tuple[Array, Array]:
        def step(i: int, state: tuple[Any, Array, Array]) -> tuple[Array, Array, Array]:
            out, total, kept = state
            total += x[i]
            return out.at[kept].set(total), total, kept + (x[i] > 0)

        out, _, kept = lax.fori_loop(0, x.size, step, (jnp.zeros_like(x), jnp.int64(0), jnp.int64(0)))
        return out, kept

    @staticmethod
    def numba(x: Array) -> Array:
        blocks = x.reshape(64, -1)
        totals, counts = np.zeros(65, np.int64), np.zeros(65, np.int64)
        for b in nb.prange(64):
            total = count = 0
            for j in range(blocks.shape[1]):
                total += blocks[b, j]
                count += blocks[b, j] > 0
            totals[b + 1], counts[b + 1] = total, count
        totals, counts = np.cumsum(totals), np.cumsum(counts)
        out = np.empty(counts[64], np.int64)
        for b in nb.prange(64):
            total, to, end, j = totals[b], counts[b], counts[b + 1], 0
            while to < end:  # stores every sum and advances past the kept ones: no branch to mispredict
                v = blocks[b, np.uint64(j)]
                total += v
                out[np.uint64(to)] = total
                to += v > 0
                j += 1
        return out

    @staticmethod
    def c(x: Array) -> Array:
        out = aligned(x.shape, np.int64)
        return out[: call_c("scan_filter", out, x, x.size)]


class SortTopk(Workload):
    name = "sort_topk"
    definition = "the first 100 of the descending grade (1-origin indices) of 2M distinct Floats x"

    def inputs(self) -> dict[str, Array]:
        return {"x": self.rng().standard_normal(2 * M)}

    @staticmethod
    def numpy(x: Array) -> Array:
        top = np.argpartition(x, -100)[-100:]
        return top[np.argsort(-x[top])] + 1

    @staticmethod
    def jax(x: Array) -> Array:
        blocks = x.reshape(-1, 256)  # top_k sorts float64 in full, so narrow the field first
        rows = lax.top_k(blocks.max(axis=1), 100)[1]
        top = lax.top_k(blocks[rows].ravel(), 100)[1]
        return (rows[top // 256] * 256 + top % 256 + 1).astype(np.int64)

    @staticmethod
    def numba(x: Array) -> Array:
        blocks = x.reshape(2, -1)
        values, indices = np.full((2, 100), -np.inf), np.zeros((2, 100), np.int64)
        for b in nb.prange(2):
            best, where, least = values[b], indices[b], -np.inf
            for j in range(blocks.shape[1]):
                if blocks[b, j] > least:
                    k = 99
                    while k > 0 and best[k - 1] < blocks[b, j]:
                        best[k], where[k] = best[k - 1], where[k - 1]
                        k -= 1
                    best[k], where[k] = blocks[b, j], b * blocks.shape[1] + j + 1
                    least = best[99]
        return indices.ravel()[np.argsort(values.ravel())[::-1][:100]]

    @staticmethod
    def torch(x: Tensor) -> Tensor:
        return x.topk(100).indices + 1

    @staticmethod
    def c(x: Array) -> Array:
        return run_c("sort_topk", aligned((100,), np.int64), x, x.size, 100)


class Collatz(Workload):
    name = "collatz"
    definition = "how many steps v = v / 2 (even v) or 3v + 1 (odd v) take each of 200,000 Ints n to 1"

    def inputs(self) -> dict[str, Array]:
        return {"n": self.rng().integers(1, 10**7, 200_000)}

    @staticmethod
    def numpy(n: Array) -> Array:
        steps, live = np.zeros_like(n), np.flatnonzero(n != 1)
        v = n[live]
        while live.size:
            v = np.where(v & 1, 3 * v + 1, v >> 1)
            steps[live] += 1
            live, v = live[v != 1], v[v != 1]
        return steps

    @staticmethod
    def numba(n: Array) -> Array:
        out = np.empty_like(n)
        for i in nb.prange(n.size):
            v, steps = n[i], 0
            while v != 1:
                v = 3 * v + 1 if v & 1 else v >> 1
                steps += 1
            out[i] = steps
        return out


class Orbit(Workload):
    name = "orbit"
    definition = "p after 200,000 times v += 0.0001 (k @ p - 0.1 p^3), p += 0.0001 v; Floats k 5 x 5, p and v 5 x 3"

    def inputs(self) -> dict[str, Array]:
        rng = self.rng()
        springs = rng.random((5, 5))
        springs += springs.T
        return {"k": springs - np.diag(springs.sum(axis=1)), "p": rng.random((5, 3)), "v": rng.random((5, 3))}

    @staticmethod
    def numpy(k: Array, p: Array, v: Array) -> Array:
        for _ in range(200_000):
            v = v + 0.0001 * (k @ p - 0.1 * p * p * p)
            p = p + 0.0001 * v
        return p

    @staticmethod
    def jax(k: Array, p: Array, v: Array) -> Array:
        def step(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
            p, v = state
            v = v + 0.0001 * ((k[:, :, None] * p).sum(axis=1) - 0.1 * p * p * p)
            return p + 0.0001 * v, v

        return lax.fori_loop(0, 200_000, step, (p, v))[0]

    @staticmethod
    def numba(k: Array, p: Array, v: Array) -> Array:
        at, speed = p.copy(), v.copy()
        for _ in range(200_000):
            for i in range(5):
                for c in range(3):
                    pull = -0.1 * at[i, c] ** 3
                    for j in range(5):
                        pull += k[i, j] * at[j, c]
                    speed[i, c] += 0.0001 * pull
            for i in range(5):
                for c in range(3):
                    at[i, c] += 0.0001 * speed[i, c]
        return at


WORKLOADS: list[Workload] = [
    Threshold(),
    Saxpy(),
    PolySum(),
    IntMod(),
    BlackScholes(),
    Softmax(),
    Matmul(),
    Life(),
    Mandelbrot(),
    Nbody(),
    ScanFilter(),
    SortTopk(),
    Collatz(),
    Orbit(),
]
