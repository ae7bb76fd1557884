"""Checks and times programs of JAX under jax.jit, as they stand and under morpho_fft.jax.fuse."""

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


def noise(*shapes: tuple[int, ...]) -> tuple[Array, ...]:
    """Seeded arrays whose rows have a norm of about 1."""
    random = np.random.default_rng(0)
    return tuple(jnp.asarray(random.standard_normal(x, np.float32) / x[-1] ** 0.5) for x in shapes)


def state_space(small: bool) -> tuple[Callable[..., Array], tuple[Array, ...]]:
    """The gradient of a layer with a long convolution between two wide products."""
    batch, length, width = (2, 8, 4) if small else (16, 1024, 1024)

    def loss(kernel: Array, x: Array, first: Array, second: Array) -> Array:
        spectra = (jnp.fft.rfft(each, 2 * length, -2) for each in (x @ first, kernel))
        y = jnp.fft.irfft(next(spectra) * next(spectra), axis=-2)[:, :length]
        return (jax.nn.gelu(y) @ second).var()

    return jax.grad(loss), noise((length, width), (batch, length, width), *[(width, width)] * 2)


def particles(small: bool) -> tuple[Callable[..., Array], tuple[Array, ...]]:
    """Particles are counted on a small grid, and move in its field."""
    count, n = (50, 8) if small else (2**22, 256)

    def program(places: Array) -> Array:
        cells = tuple((places * n).astype(int) % n)
        square = jnp.fft.fftfreq(n)[:, None] ** 2 + jnp.fft.rfftfreq(n) ** 2 + 1
        field = jnp.fft.irfft2(jnp.fft.rfft2(jnp.zeros((n, n)).at[cells].add(1)) / square)
        return places + jnp.sin(places) * field[cells]

    return program, (noise((2, count))[0] * count**0.5,)


def sorted_peaks(small: bool) -> tuple[Callable[..., Array], tuple[Array, ...]]:
    """The periodograms of short series, each over its median."""

    def program(x: Array) -> Array:
        power = abs(jnp.fft.rfft(x - x.mean(-1, keepdims=True))) ** 2
        return power / jnp.median(power, -1, keepdims=True)

    return program, noise((4, 10) if small else (16384, 500))


# Transforms are a small part of all but the first.
MAKERS = [kolmogorov, state_space, particles, sorted_peaks]


def microseconds(function: Callable[..., Array], inputs: tuple[Array, ...]) -> float:
    """The median of 15 calls, each of which is waited for."""
    times = timeit.repeat(lambda: function(*inputs).block_until_ready(), number=1, repeat=15)
    return 1e6 * statistics.median(times)


def main() -> None:
    """Prints the two times of each."""
    for make in MAKERS:
        program, inputs = make(False)
        ways = jax.jit(program), jax.jit(morpho_fft.jax.fuse(program))
        expected, result = (way(*inputs) for way in ways)
        # A GPU's products round to 10 bits.
        bound = 1e-2 if make is state_space else 1e-4
        if not (error := jnp.linalg.norm(result - expected) / jnp.linalg.norm(expected)) < bound:
            raise AssertionError(f"the results of {make.__name__} differ by {error}")
        stock, fused = (microseconds(way, inputs) for way in ways)
        print(
            f"{make.__name__}: {stock:.0f} us, and {fused:.0f} with fuse: {stock / fused:.2f} times as fast"
        )


if __name__ == "__main__":
    main()
