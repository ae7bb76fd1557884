"""Checks and times a program of JAX under jax.jit, as it stands and under morpho_fft.jax.fuse."""

import statistics
import timeit
from collections.abc import Callable
from typing import Any

import jax
import morpho_fft.jax
import numpy as np
from jax import numpy as jnp

type Array = Any


def kolmogorov(small: bool) -> tuple[Callable[..., Array], tuple[Array, ...]]:
    """Ten RK4 steps of forced 2D turbulence, and their inputs."""
    n, steps, dt = (16, 2, 1e-3) if small else (1024, 10, 1e-4)

    def program(w: Array, kx: Array, ky: Array, forcing: Array) -> Array:
        square, kept = kx**2 + ky**2, (3 * abs(kx) < n) & (3 * ky < n)

        def rate(w: Array) -> Array:
            psi = w / (square + (square == 0))
            u, v, wx, wy = (jnp.fft.irfft2(1j * f) for f in (ky * psi, -kx * psi, kx * w, ky * w))
            return forcing - kept * jnp.fft.rfft2(u * wx + v * wy) - (1e-3 * square + 0.1) * w

        def step(w: Array, _: None) -> tuple[Array, None]:
            a = rate(w)
            b = rate(w + dt / 2 * a)
            c = rate(w + dt / 2 * b)
            return w + dt / 6 * (a + 2 * b + 2 * c + rate(w + dt * c)), None

        return jax.lax.scan(step, w, length=steps)[0]

    kx, ky = np.fft.fftfreq(n, 1 / n)[:, None], np.arange(n // 2 + 1.0)
    kept = (3 * abs(kx) < n) & (3 * ky < n)
    w = np.fft.rfft2(np.random.default_rng(0).standard_normal((n, n))) * kept
    forcing = np.fft.rfft2(np.ones((n, 1)) * np.cos(8 * np.pi * np.arange(n) / n))
    return program, tuple(map(jnp.asarray, (100 * w, kx, ky, forcing)))


def microseconds(function: Callable[..., Array], inputs: tuple[Array, ...]) -> float:
    """The median of 15 calls, each of which is waited for."""
    times = timeit.repeat(lambda: function(*inputs).block_until_ready(), number=1, repeat=15)
    return 1e6 * statistics.median(times)


def main() -> None:
    """Prints the two times."""
    program, inputs = kolmogorov(small=False)
    ways = jax.jit(program), jax.jit(morpho_fft.jax.fuse(program))
    expected, result = (way(*inputs) for way in ways)
    if not (error := jnp.linalg.norm(result - expected) / jnp.linalg.norm(expected)) < 1e-4:
        raise AssertionError(f"the results differ by {error}")
    stock, fused = (microseconds(way, inputs) for way in ways)
    print(
        f"jax.jit takes {stock:.0f} us, and {fused:.0f} us with fuse: {stock / fused:.2f} times as fast."
    )


if __name__ == "__main__":
    main()
