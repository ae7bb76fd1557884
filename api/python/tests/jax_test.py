"""Programs of JAX give the same with morpho_fft.jax as without.

FIRST is the first seed of the random ones, and PROGRAMS their count.
"""

import doctest
import functools
import os
import pathlib
import re
import sys
import unittest

import jax
import morpho_fft
import morpho_fft.jax
import numpy as np
from jax import numpy as jnp
from jax.numpy import fft
from jax.sharding import NamedSharding, PartitionSpec
from morpho_fft.jax import fuse

sys.path.append(str(pathlib.Path(__file__).parents[3] / "bench" / "timings"))
import jax_bench

jax.config.update("jax_num_cpu_devices", 4)
FIRST = int(os.environ.get("FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("PROGRAMS", "60")))

# A and B are variables, and D is an axis.
TRANSFORMS = ["fft.fft(A, axis=D)", "fft.ifft(A, 6, D, 'ortho')", "fft.rfft(A.real)", "fft.fftn(A)"]
TRANSFORMS += ["fft.irfft2(fft.rfft2(A.real) * 2, A.shape[-2:])", "fft.rfft(A.imag, 7, D)"]
SAID = ["A + B", "A * B / 4", "A - 1j", "(A * A.conj()).real", "A.sum(D, keepdims=True)", "A[1:]"]
SAID += ["A.mean(D)", "fft.fftshift(A)", "jnp.concatenate([A, B], D)", "jnp.sin(A)", "A @ B.mT"]
SAID += [
    "A * jnp.exp(1j * B.real)",
    "A.T",
    "A[..., ::2]",
    "jnp.flip(A, D)",
    "jnp.pad(A, 1)",
    "A**3",
]
SAID += ["A.reshape(-1, A.shape[-1])", "jnp.where(B.real > 0.123, A, 2)", "abs(A + 9).max(D)[None]"]
SAID += ["A * jnp.arange(A.shape[-1])", "jnp.split(A, 2, D)[-1]", "jnp.sqrt(1 + A.real**2)"]
LACKED = ["A.cumsum(D)", "jax.nn.relu(A.real + 0.123)", "A.at[0].multiply(2)", "A.prod(D) / 64"]
LACKED += ["A[jnp.array([0, 1, 0])]", "jax.lax.stop_gradient(A) * B"]
LACKED += ["jax.lax.scan(lambda x, _: (fft.ifft(x) + x, None), A + 0j, length=2)[0]"]
LACKED += ["jax.lax.cond(B.real.sum() > 0.123, fft.fft, jnp.conj, A + 0j)"]


def defined(lines, results):
    source = "".join(f"    {line}\n" for line in [*lines, f"return {', '.join(results)},"])
    names = {"jax": jax, "jnp": jnp, "fft": fft}
    exec(f"def program(v0, v1):\n{source}", names)  # noqa: S102
    return names["program"]


def random_program(seed):
    """Its text, the function, and its inputs."""
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    shape = [pick([2, 3, 4, 6]) for _ in range(pick([2, 2, 3]))]
    inputs = [random.standard_normal((*shape, 2)) @ pick([[0.25, 0], [0.25, 0.25j]]) for _ in "ab"]
    lines, names = [], ["v0", "v1"]
    for _ in range(pick([4, 8, 12])):
        parts = {"A": pick([names[-1], pick(names)]), "B": pick(names), "D": pick(["0", "-1"])}
        text = pick(pick([TRANSFORMS, TRANSFORMS, SAID, SAID, SAID, LACKED]))
        text = re.sub(r"\b[ABD]\b", lambda found, parts=parts: parts[found[0]], text)
        line = f"v{len(names)} = {text}"
        try:
            (result,) = jax.eval_shape(defined([*lines, line], [f"v{len(names)}"]), *inputs)
        except (IndexError, TypeError, ValueError):
            continue
        if result.ndim and 0 < result.size < 500:
            lines, names = [*lines, line], [*names, f"v{len(names)}"]
    results = [names[-1], *(pick(names) for _ in range(pick([0, 1, 2])))]
    return "\n".join([*lines, str(results)]), defined(lines, results), inputs


def with_gradients(program):
    def loss(*inputs):
        return sum((y * (1 + 0.5j) * (1 + y)).real.sum() for y in program(*inputs))

    return lambda *inputs: (program(*inputs), jax.grad(loss, (0, 1))(*inputs))


def with_tangents(program):
    return lambda *inputs: jax.jvp(program, inputs, tuple(x[::-1] for x in inputs))


def in_a_batch(program):
    batched = jax.vmap(with_gradients(program), (-1, None))
    return lambda first, second: batched(jnp.stack([first, first / 2], -1), second)


def filtered(x, h):
    return fft.irfft(fft.rfft(x) * fft.rfft(h))


class Case(unittest.TestCase):
    def assert_close(self, results, expected, tolerance=1e-5):
        self.assertEqual(jax.tree.structure(results), jax.tree.structure(expected))
        for result, value in zip(jax.tree.leaves(results), jax.tree.leaves(expected)):
            self.assertEqual(jax.typeof(result), jax.typeof(value))
            scale = np.max(abs(value), initial=1, where=np.isfinite(value))
            np.testing.assert_allclose(result, value, atol=tolerance * scale, rtol=0)

    def compiled(self, function, *inputs):
        """`function` for those inputs, with no transform left to XLA."""
        lowered = jax.jit(function).lower(*inputs)
        self.assertNotIn("stablehlo.fft", lowered.as_text())
        return lowered.compile()


class Programs(Case):
    def test_seeded_programs(self):
        self.enterContext(jax.enable_x64(True))
        for seed in SEEDS:
            text, program, inputs = random_program(seed)
            way = [with_gradients, with_tangents, with_gradients, in_a_batch][seed % 4]
            with self.subTest(f"{inputs[0].shape}\n{text}\n", seed=seed):
                results = self.compiled(way(fuse(program)), *inputs)(*inputs)
                # cuFFT's real inverse of a spectrum that is not Hermitian is undefined.
                with jax.default_device(jax.devices("cpu")[0]):
                    self.assert_close(results, jax.jit(way(program))(*inputs), 1e-9)

    def test_the_benchmarks_program_is_one_region(self):
        program, inputs = jax_bench.kolmogorov(small=True)
        compiled = self.compiled(fuse(program), *inputs)
        self.assertEqual(compiled.as_text().count('custom_call_target="morpho_fft_graph"'), 1)
        self.assert_close(compiled(*inputs), jax.jit(program)(*inputs))

    def test_a_loop_takes_several_steps_to_a_turn(self):
        def program(x, h, length):
            def step(turn, state):
                x, y, _ = state
                return y, fft.ifft(fft.fft(x * jnp.exp(1j * turn)) * h) + y / 4, 1.0

            return jax.lax.fori_loop(0, length, step, (x + 0j, x * 1j, 0.0))

        inputs = jnp.arange(12.0).reshape(2, 6) / 9, jnp.arange(6.0) / 7
        for length, turns in (0, ["0"]), (1, []), (11, []), (17, ["17"]), (18, ["2"]):
            each = functools.partial(program, length=length)
            found = re.findall(r"\blength=(\d+)", str(jax.make_jaxpr(fuse(each))(*inputs)))
            self.assertEqual(found, turns)
            way = with_gradients(fuse(each))
            self.assert_close(
                self.compiled(way, *inputs)(*inputs), with_gradients(each)(*inputs), 1e-4
            )

    def test_the_benchmarks_other_programs(self):
        for make in jax_bench.MAKERS[1:]:
            program, inputs = make(True)
            self.assert_close(
                self.compiled(fuse(program), *inputs)(*inputs), program(*inputs), 1e-3
            )

    def test_any_arguments_and_no_jit(self):
        def program(pair, *, axis, name):
            return {name: fft.fft(pair["x"] * pair["gain"], axis=axis), "axis": axis}

        pair = {"x": jnp.arange(12.0).reshape(3, 4), "gain": 2.5}
        result = fuse(program)(pair, axis=0, name="y")
        self.assertEqual(result["axis"], 0)
        self.assert_close(result["y"], program(pair, axis=0, name="y")["y"])

    def test_second_derivatives(self):
        def loss(x):
            return jnp.sin(filtered(x, x)).sum()

        x = jnp.arange(8.0) / 9
        self.assert_close(self.compiled(jax.hessian(fuse(loss)), x)(x), jax.hessian(loss)(x))

    def test_a_sharded_batch_is_not_gathered(self):
        mesh = jax.sharding.Mesh(jax.devices(), "batch")
        rows = PartitionSpec("batch")
        h = jnp.arange(16.0) / 16
        x = jax.device_put(jnp.sin(jnp.arange(128.0)).reshape(8, 16), NamedSharding(mesh, rows))

        # JAX may have no gradient of its own real transforms within shard_map.
        def filtered(x, h):
            return fft.ifft(fft.fft(x) * fft.fft(h)).real

        def step(layer):
            layer = jax.shard_map(
                layer, mesh=mesh, in_specs=(rows, PartitionSpec()), out_specs=rows
            )
            return jax.value_and_grad(lambda x, h: (layer(x, h) ** 2).sum(), (0, 1))

        compiled = self.compiled(step(fuse(filtered)), x, h)
        self.assertNotIn("all-gather", compiled.as_text())
        self.assert_close(compiled(x, h), jax.jit(step(filtered))(x, h))

    def test_a_batch_that_xla_shards_is_not_gathered(self):
        def paired(x, h):
            return filtered(x.reshape(4, 2, 16), h).reshape(8, 16) * 2

        def own(x, h):
            return morpho_fft.irfft(morpho_fft.rfft(x) * morpho_fft.rfft(h))

        def step(layer):
            return jax.value_and_grad(lambda x, h: (layer(x, h) ** 2).sum(), (0, 1))

        x, h = jnp.sin(jnp.arange(128.0)).reshape(8, 16), jnp.arange(16.0) / 16
        mesh = jax.sharding.Mesh(jax.devices(), "batch")
        rows = jax.device_put(x, NamedSharding(mesh, PartitionSpec("batch")))
        for layer, stock in (fuse(filtered), filtered), (fuse(paired), paired), (own, filtered):
            compiled = self.compiled(step(layer), rows, h)
            self.assertNotIn("all-gather", compiled.as_text())
            self.assert_close(jax.device_get(compiled(rows, h)), jax.device_get(step(stock)(x, h)))
        self.assertEqual(morpho_fft.fft(rows).sharding.spec[0], "batch")

    def test_seeded_programs_with_any_axis_sharded(self):
        self.enterContext(jax.enable_x64(True))
        for seed in SEEDS[::3]:
            text, program, inputs = random_program(seed)
            kind = [jax.sharding.AxisType.Auto] * 2
            mesh = jax.sharding.Mesh(
                np.reshape(jax.devices("cpu"), (2, 2)), ("a", "b"), tuple(kind)
            )
            even = [axis for axis, extent in enumerate(inputs[0].shape) if extent % 2 == 0]
            names = dict(zip(even[::-1] if seed % 2 else even, "ab"))
            spec = PartitionSpec(*map(names.get, range(inputs[0].ndim)))
            sharded = jax.device_put(inputs, NamedSharding(mesh, spec))
            with self.subTest(f"{inputs[0].shape} {spec}\n{text}\n", seed=seed):
                results = jax.jit(with_gradients(fuse(program)))(*sharded)
                with jax.default_device(jax.devices("cpu")[0]):
                    expected = jax.jit(with_gradients(program))(*inputs)
                self.assert_close(jax.device_get(results), jax.device_get(expected), 1e-9)

    def test_an_explicit_sharding_is_kept(self):
        mesh = jax.make_mesh([jax.device_count()], ["batch"], (jax.sharding.AxisType.Explicit,))
        x = jnp.sin(jnp.arange(128.0)).reshape(8, 16)
        expected = fft.fft(x) * 2
        with jax.set_mesh(mesh):
            rows = jax.device_put(x, PartitionSpec("batch"))
            for function in fuse(lambda x: fft.fft(x) * 2), lambda x: morpho_fft.fft(x) * 2:
                compiled = self.compiled(function, rows)
                self.assertNotIn("all-gather", compiled.as_text())
                self.assertEqual(compiled(rows).sharding.spec[0], "batch")
                np.testing.assert_allclose(compiled(rows), expected, atol=1e-4)

    def test_the_docstring(self):
        self.assertEqual(doctest.testmod(morpho_fft.jax.primitives), (0, 2))


class Arrays(Case):
    def test_a_constant_may_be_transformed_under_jit(self):
        for constant in jnp.arange(4.0), jnp.arange(4):
            shifted = jax.jit(lambda x: x + morpho_fft.rfft(constant))  # noqa: B023
            np.testing.assert_allclose(shifted(1.0), [7, -1 + 2j, -1], atol=1e-6)

    def test_morphos_own_functions_are_traced(self):
        self.enterContext(jax.enable_x64(True))
        x = jnp.sin(jnp.arange(48.0)).reshape(3, 16) * (1 + 0.3j)
        h, window = jnp.cos(jnp.arange(16.0)), jnp.hanning(8) + 0.1

        def function(x, h, gain=0.3):
            return (morpho_fft.ifft(morpho_fft.fft(x) * morpho_fft.exp(gain * h)) * abs(x),)

        def twice(x, h):
            spectra = morpho_fft.stft(x.real * h, 8, 2, window=window)
            return (morpho_fft.istft(spectra, 8, 2, window=window),)

        def stock(x, h):
            return (fft.ifft(fft.fft(x) * jnp.exp(0.3 * h)) * abs(x),)

        pairs = {
            "one by one": (function, stock),
            "fused": (lambda x, h: morpho_fft.fuse(function)(x, h, 0.3), stock),
            "closure": (lambda x, h: morpho_fft.fuse(lambda y: function(y, h))(x), stock),
            "stft": (twice, lambda x, h: (x.real * h,)),
            "convolution": (
                lambda x, h: (morpho_fft.fftconvolve(x[0], h),),
                lambda x, h: (jnp.convolve(x[0], h),),
            ),
        }
        for name, (own, theirs) in pairs.items():
            for way in with_gradients, with_tangents, in_a_batch:
                with self.subTest(name, way=way.__name__):
                    self.assert_close(self.compiled(way(own), x, h)(x, h), way(theirs)(x, h), 1e-9)
        self.assert_close(with_gradients(function)(x, h), with_gradients(stock)(x, h), 1e-9)

    def test_a_group_is_traced(self):
        random = np.random.default_rng(0)
        for real, inverse, norm in (0, 0, None), (0, 1, "ortho"), (1, 0, "forward"), (1, 1, None):
            one = [[fft.fft, fft.ifft], [fft.rfft, fft.irfft]][real][inverse]
            lengths = [4, 7, 7]
            extents = [n // 2 + 1 if real and inverse else n for n in lengths]

            def stock(x, one=one, norm=norm, lengths=lengths, extents=extents):
                parts = jnp.split(x, np.cumsum(extents)[:-1], -1)
                return jnp.concatenate([one(y, n, norm=norm) for y, n in zip(parts, lengths)], -1)

            group = morpho_fft.Group([4, 7], [1, 2], real=real, inverse=inverse, norm=norm)
            x = jnp.asarray(random.standard_normal((2, 3, sum(extents))), jnp.float32)
            x = x if real and not inverse else x + 1j * x[::-1]
            ways = {
                "jit": lambda f, x: f(x),
                "one row": lambda f, x: f(x[0, 0]),
                "no rows": lambda f, x: f(x[0, :0]),
                "vmap": lambda f, x: jax.vmap(f, 1)(x),
                "jvp": lambda f, x: jax.jvp(f, (x,), (x * x,))[1],
                "grad": lambda f, x: jax.grad(lambda x: (abs(f(x) + 1j) ** 3).mean())(x),
            }
            for name, way in ways.items():
                with self.subTest(name, real=real, inverse=inverse):
                    got, expected = (jax.jit(way, static_argnums=0)(f, x) for f in (group, stock))
                    self.assertEqual(got.dtype, expected.dtype)
                    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)

    def test_a_group_keeps_its_batch_sharded(self):
        rows, host = PartitionSpec("batch"), np.sin(np.arange(80, dtype=np.float32)).reshape(8, 10)
        group = morpho_fft.Group([4, 6], real=True)
        for kind in jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit:
            mesh = jax.make_mesh((4,), ("batch",), (kind,))
            x = jax.device_put(host, NamedSharding(mesh, rows))
            for way in group, jax.shard_map(group, mesh=mesh, in_specs=rows, out_specs=rows):
                self.assertNotIn("all-gather", jax.jit(way).lower(x).compile().as_text())
                np.testing.assert_allclose(way(x), group(host), atol=1e-5)
                self.assertEqual(way(x).sharding.shard_shape((8, 7)), (2, 7))
        with self.assertRaisesRegex(ValueError, "take 10 elements"):
            jax.jit(group)(jnp.ones(11))

    def test_a_traced_number_widens_nothing(self):
        self.enterContext(jax.enable_x64(True))
        scaled = morpho_fft.fuse(lambda x, gain: morpho_fft.fft(x * gain))
        x = jnp.ones(4, np.float32)
        for gain in 0.5, jnp.float64(0.5):
            self.assert_close(jax.jit(scaled)(x, gain), fft.fft(x * gain))


class WithEnable(Case):
    """It lasts for good, so this is the last."""

    def test_plain_transforms_are_served(self):
        x = jnp.sin(jnp.arange(48.0)).reshape(3, 16)
        way = jax.grad(lambda x: (filtered(x, x[0]) ** 2).sum())
        expected = way(x)
        morpho_fft.jax.enable()
        self.assert_close(self.compiled(way, x)(x), expected)
        self.assertEqual(fft.fft(x[:0]).shape, (0, 16))


if __name__ == "__main__":
    unittest.main()
