"""The non-uniform FFT against direct sums.

FIRST is the first seed of the random problems, and PROBLEMS their count.
"""

import doctest
import os
import sys
import unittest
from unittest import mock

import arrays
import morpho_fft
import numpy as np
from arrays import fetch, place
from morpho_fft import nufft

FIRST = int(os.environ.get("FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("PROBLEMS", "60")))
PI = 4 * np.arctan(np.longdouble(1))


def noise(random, *shape, dtype=np.complex128):
    return (random.standard_normal((*shape, 2)) @ [1, 1j]).astype(dtype)


def modes_of(counts, modeord=0):
    axes = [np.arange(count) - count // 2 for count in counts]
    axes = [np.fft.ifftshift(axis) if modeord else axis for axis in axes]
    return [axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")]


def matrix_of(targets, points, sign):
    """exp(i sign t . x), with its angles reduced in extended precision."""
    angles = sum(np.outer(np.longdouble(t), np.longdouble(x)) for t, x in zip(targets, points))
    return np.exp(1j * sign * (angles % (2 * PI)).astype(float))


def error_of(result, matrix, data):
    """Over the result's norm, or what that is expected to be if a few sums happen to be small."""
    result = result if isinstance(result, np.ndarray) else fetch(result)
    rows = data.reshape(-1, matrix.shape[1])
    expected = rows @ matrix.T
    expected = expected if np.iscomplexobj(result) else expected.real
    norm = max(np.linalg.norm(expected), np.linalg.norm(rows) * len(matrix) ** 0.5)
    return np.linalg.norm(result.ravel() - expected.ravel()) / norm


def random_points(random, rank, count):
    kind = random.integers(5)
    x = random.uniform(-np.pi, np.pi, (rank, count))
    if kind == 0:
        return x * 0.2 + random.uniform(-4, 4, (rank, 1))
    if kind == 1:
        return x * random.uniform(0, 1, count) ** 2
    if kind == 2:
        x[:, :4] = random.choice([-np.pi, np.pi, 0, 2 * np.pi, -3 * np.pi], x[:, :4].shape)
    return x * (5 if kind == 3 else 1)


def random_error(seed):
    """Over its tolerance, for a seeded problem and for its adjoint; and what that is."""
    random = np.random.default_rng(seed)
    type, rank, is_single = seed % 3 + 1, random.integers(1, 4), random.integers(2)
    dtype, real = (np.complex64, np.float32) if is_single else (np.complex128, np.float64)
    eps = 10 ** -random.uniform(2, 5 if is_single else 13)
    counts = random.integers(1, [700, 45, 20][rank - 1] // random.choice([1, 1, 4]), rank).tolist()
    points = random_points(random, rank, int(10 ** random.uniform(1, [3.3, 3, 2.5][rank - 1])))
    points = points.astype(np.float64 if random.integers(4) == 0 else real)
    sign, modeord, is_real = random.choice([-1, 1]), random.integers(2), random.integers(4) == 0
    batch = [(), (), (2,), (5,), (2, 3)][random.integers(5 if rank < 3 else 3)]
    targets, given = modes_of(counts, modeord), list(points)
    if type == 3:
        points = (points / max(1, abs(points).max() / np.pi)).astype(points.dtype)
        spread = [40, 6, 1.5][rank - 1] * random.uniform(0, 1, (rank, 1))
        targets = random.uniform(-1, 1, (rank, random.integers(10, 100))) * spread + spread * 2
        targets = targets.astype(points.dtype)
        given = [*points, *[None] * (3 - rank), *targets]
    options = {"modeord": modeord, "real": is_real}
    plan = nufft.Plan(type, rank if type == 3 else counts, 1, eps, sign, dtype, **options)
    plan.setpts(*[None if x is None else place(x) for x in given])
    matrix = matrix_of(targets, points, -sign if type == 2 else sign)
    values = noise(random, *batch, points.shape[1], dtype=dtype)
    values = values.real.copy() if is_real else values
    others = noise(random, *batch, *([len(matrix)] if type == 3 else counts), dtype=dtype)
    from_points, to_points = [plan.execute, plan.execute_adjoint][:: -1 if type == 2 else 1]
    results = fetch(from_points(place(values))), fetch(to_points(place(others)))
    assert (results[0].shape, results[0].dtype) == (others.shape, others.dtype)
    assert (results[1].shape, results[1].dtype) == (values.shape, values.dtype)
    errors = error_of(results[0], matrix, values), error_of(results[1], matrix.conj().T, others)
    return max(errors) / eps, f"type {type}, {counts}, {values.shape} of {values.dtype}, {eps:.1e}"


class Case(arrays.Case):
    def points(self, rank, count):
        return self.random.uniform(-np.pi, np.pi, (rank, count))


class Results(Case):
    def test_seeded_problems(self):
        errors = sorted((*random_error(seed), seed) for seed in SEEDS)
        print(f"median {errors[len(errors) // 2][0]:.2f}, worst {errors[-3:]}", file=sys.stderr)
        self.assertLess(errors[-1][0], 2, errors[-1])

    def test_the_functions_have_finuffts_arguments(self):
        for rank in 1, 2, 3:
            counts, x, t = (5, 4, 3)[:rank], self.points(rank, 20), self.points(rank, 7)
            first, second, third = (getattr(nufft, f"nufft{rank}d{type}") for type in (1, 2, 3))
            c, f, given = noise(self.random, 20), noise(self.random, *counts), list(map(place, x))
            matrix = matrix_of(modes_of(counts), x, 1)
            self.assertLess(error_of(first(*given, place(c), counts), matrix, c), 2e-6)
            self.assertLess(error_of(second(*given, place(f)), matrix.conj().T, f), 2e-6)
            result = third(*given, place(c), *map(place, t), eps=1e-3, isign=-1, gpu_method=2)
            self.assertLess(error_of(result, matrix_of(t, x, -1), c), 2e-3)
            if arrays.KIND != "jax":
                self.assertIs(first(*given, place(c), out=(out := place(f))), out)
                self.assertLess(error_of(out, matrix, c), 2e-6)

    def test_types_1_and_2_are_adjoint_to_rounding(self):
        x, c = list(map(place, self.points(2, 300))), noise(self.random, 300)
        f = noise(self.random, 30, 17)
        one = np.vdot(f, fetch(nufft.nufft2d1(*x, place(c), (30, 17), eps=1e-2)))
        other = np.vdot(fetch(nufft.nufft2d2(*x, place(f), eps=1e-2)), c)
        self.assertLess(abs(one / other - 1), 1e-13)

    def test_crowded_points_have_helpers(self):
        for counts in (40,), (12, 9), (3, 4, 5):
            x, c = self.points(len(counts), 6000) / 30, noise(self.random, 6000)
            plan = nufft.Plan(1, counts, eps=1e-3)
            plan.setpts(*map(place, x))
            self.assertGreater(fetch(plan._state[0].ordered[4])[-1], 4)
            result = fetch(plan.execute(place(c)))
            self.assertLess(error_of(result, matrix_of(modes_of(counts), x, 1), c), 2e-3)
            plan.setpts(*map(place, x))
            np.testing.assert_array_equal(fetch(plan.execute(place(c))), result)

    def test_many_modes_in_single_precision_fold_their_points_exactly(self):
        count, x = 100001, np.array([[3.0, -1e3, 2.0**20 + 0.125]], np.float32)
        c = noise(self.random, 3, dtype=np.complex64)
        result = nufft.nufft1d1(place(x[0]), place(c), count, eps=1e-5)
        self.assertLess(error_of(result, matrix_of(modes_of([count]), x, 1), c), 2e-5)

    def test_no_points_one_mode_and_one_place(self):
        nothing, c = place(np.zeros(0)), noise(self.random, 9)
        self.assertFalse(fetch(nufft.nufft1d1(nothing, place(c[:0]), 3)).any())
        self.assertEqual(nufft.nufft1d2(nothing, place(c)).shape, (0,))
        x, same = place(self.points(1, 9)[0]), place(np.full(9, 7.0))
        self.assertFalse(fetch(nufft.nufft1d3(nothing, place(c[:0]), x)).any())
        self.assertEqual(nufft.nufft1d3(x, place(c), nothing).shape, (0,))
        np.testing.assert_allclose(fetch(nufft.nufft1d1(x, place(c), 1)), c.sum(), 1e-5)
        result = fetch(nufft.nufft1d3(same, place(c), same))
        np.testing.assert_allclose(result, c.sum() * np.exp(49j), 1e-5)

    def test_a_fused_function_follows_its_plan(self):
        plan, coils = nufft.Plan(2, (8, 6), eps=1e-9), noise(self.random, 3, 8, 6)

        @morpho_fft.fuse
        def normal(image, coils):
            return (coils.conj() * plan.execute_adjoint(plan.execute(coils * image))).sum(0)

        for _ in range(2):
            x, image = self.points(2, 50), noise(self.random, 8, 6)
            plan.setpts(*map(place, x))
            matrix = matrix_of(modes_of((8, 6)), x, 1)
            expected = (coils * image).reshape(3, -1) @ matrix.conj() @ matrix.T
            expected = (coils.conj() * expected.reshape(3, 8, 6)).sum(0)
            with mock.patch.object(arrays.fusion, "Replay", wraps=arrays.fusion.Replay) as traces:
                for _ in range(2):
                    result = normal(place(image), place(coils))
                    np.testing.assert_allclose(fetch(result), expected, 1e-6)
            self.assertEqual(traces.call_count, 1)

    def test_the_docstrings(self):
        for module in nufft, nufft.plan:
            self.assertEqual(doctest.testmod(module).failed, 0)


class Refusals(Case):
    def test_each_names_its_cause(self):
        x, c = place(self.points(1, 5)[0]), place(noise(self.random, 5))
        single, huge = place(np.ones(5, np.complex64)), place(np.array([0, 1e6]))
        bad = [place(np.array([0, 1, each, 3, 4])) for each in (np.nan, -np.inf)]
        for kind, words, call in [
            (ValueError, "not finite", lambda: nufft.nufft1d1(bad[0], c, 4)),
            (ValueError, "not finite", lambda: nufft.nufft2d2(x, bad[1], c[:, None])),
            (ValueError, "not finite", lambda: nufft.nufft1d3(x, c, bad[0])),
            (
                ValueError,
                "float32 must be at least",
                lambda: nufft.nufft1d1(x, single, 4, eps=1e-8),
            ),
            (ValueError, "float64 must be at least", lambda: nufft.nufft1d1(x, c, 4, eps=0)),
            (ValueError, "rows of one length", lambda: nufft.nufft2d1(x, x[1:], c, 4)),
            (ValueError, r"must end with \(5\)", lambda: nufft.nufft1d1(x, c[1:], 4)),
            (ValueError, "each axis needs one", lambda: nufft.nufft1d1(x, c, 0)),
            (ValueError, "too large a grid", lambda: nufft.nufft1d1(x, c, 2**40)),
            (ValueError, "needs n_modes", lambda: nufft.nufft1d1(x, c)),
            (ValueError, "1, 2 or 3", lambda: nufft.Plan(4, 8)),
            (TypeError, "must be real", lambda: nufft.nufft1d1(c, c, 4)),
            (TypeError, "no option", lambda: nufft.Plan(1, 8, gpu_spreadinterponly=1)),
            (TypeError, "takes x, y", lambda: nufft.Plan(1, (8, 8)).setpts(x)),
            (RuntimeError, "call setpts", lambda: nufft.Plan(1, 8).execute(c)),
            (MemoryError, "need a grid of", lambda: nufft.nufft1d3(huge, c[:2], huge)),
            (
                MemoryError,
                "range of the points",
                lambda: nufft.nufft2d3(x, x, c, huge / 10, huge / 10),
            ),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                call()

    def test_a_failed_setpts_keeps_the_points(self):
        plan, c = nufft.Plan(1, 6), place(noise(self.random, 2))
        plan.setpts(place(np.array([0.5, 2])))
        before = fetch(plan.execute(c))
        with self.assertRaises(ValueError):
            plan.setpts(place(np.array([1, np.nan])))
        np.testing.assert_array_equal(fetch(plan.execute(c)), before)


@unittest.skipUnless(arrays.KIND.startswith("torch"), "it needs tensors")
class Gradients(Case):
    def test_gradcheck(self):
        import torch

        x, y, s = (place(each).requires_grad_() for each in self.points(3, 4))
        c, f = (place(noise(self.random, *shape)).requires_grad_() for shape in [(2, 4), (3, 4)])
        for function, inputs in [
            (lambda x, y, c: nufft.nufft2d1(x, y, c, (3, 2)), (x, y, c)),
            (lambda x, c: nufft.nufft1d1(x, c.real, 6, isign=-1, modeord=1), (x, c)),
            (nufft.nufft2d2, (x, y, f)),
            (lambda x, f: nufft.nufft1d2(x, f, real=True), (x, f)),
            (lambda x, c, s: nufft.nufft1d3(x, c, s, eps=1e-12), (x, c, s)),
        ]:
            torch.autograd.gradcheck(function, inputs, fast_mode=True, check_forward_ad=True)
        torch.autograd.gradgradcheck(nufft.nufft1d2, (x, f), fast_mode=True)
        batched = torch.vmap(lambda each: nufft.nufft1d1(x, each, 5))(c)
        torch.testing.assert_close(batched, nufft.nufft1d1(x, c, 5))


@unittest.skipUnless(arrays.KIND == "jax", "it needs JAX")
class UnderJit(Case):
    def test_values_and_gradients(self):
        import jax

        x, c = place(self.points(1, 30)[0]), place(noise(self.random, 30))

        def direct(x, c, count, eps):
            return jax.numpy.exp(1j * modes_of([count])[0][:, None] * x) @ c

        def loss(transform):
            return lambda x, c: (abs(transform(x, c, 12, eps=1e-11)) ** 2).sum()

        ours, theirs = (jax.value_and_grad(loss(f), (0, 1)) for f in (nufft.nufft1d1, direct))
        for result, value in zip(*map(jax.tree.leaves, (jax.jit(ours)(x, c), theirs(x, c)))):
            np.testing.assert_allclose(result, value, atol=1e-8 * abs(value).max())
        plan = nufft.Plan(1, 12, eps=1e-11)
        plan.setpts(x)
        np.testing.assert_allclose(jax.jit(plan.execute)(c), direct(x, c, 12, 0), atol=1e-9)


if __name__ == "__main__":
    unittest.main()
