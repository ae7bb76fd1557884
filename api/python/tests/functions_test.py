"""Seeded Python functions, fused and unfused. FIRST is the first seed, and FUNCTIONS their count."""

import collections
import contextlib
import os
import re
import sys
import traceback
import unittest
import warnings
from typing import NamedTuple

import arrays
import morpho_fft
import numpy as np
from arrays import fetch, place
from random_functions import REFERENCE, TORCH, RandomFunction, World, is_integral, xp

FIRST = int(os.environ.get("FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("FUNCTIONS", "300")))
# How many blurred runs measure the rounding: a few, and more before a result is called wrong.
BLURRED_RUNS = 3, 40


class Blur:
    """Gives arrays errors of a few units in the last place."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def __call__(self, x, terms=None):
        """The error of a sum is in proportion to the greatest of its `terms`."""
        if is_integral(x):
            return x
        host, random = fetch(x), self.random
        kind = np.finfo(host.dtype)
        error = random.uniform(2, 6, x.shape) * random.choice([-1, 1], x.shape)
        dtype = host.dtype if np.isfinite(host).all() else kind.dtype
        if dtype.kind == "c":
            error = error + 4j * random.uniform(-1, 1, x.shape)
        blurred = x * place(np.asarray(1 + error * float(kind.eps), dtype))
        step = float(kind.smallest_subnormal) if dtype == "float16" else 0
        if terms is not None:
            sizes = abs(fetch(terms).astype(complex))
            step += float(kind.eps) * np.max(sizes, initial=0, where=np.isfinite(sizes))
        if step:
            blurred = blurred + place(np.asarray(error * step, dtype))
        return np.asarray(blurred) if isinstance(x, np.ndarray) else blurred

    def within(self, x, terms=None):
        """The same in place, unless `x` is a scalar."""
        if isinstance(x, np.generic):
            return self(x, terms)
        x[...] = self(x, terms)
        return x

    def of_value(self, function, x, change):
        """For what PyTorch differentiates by its value, whose error the gradient then has."""
        if not getattr(x, "requires_grad", False):
            return function(x)
        value = self(function(x.detach()))
        return value + change(value, x - x.detach())

    def tanh(self, x):
        return self.of_value(xp.tanh, x, lambda y, dx: dx * (1 - y * y))

    def expm1(self, x):
        return self.of_value(xp.expm1, x, lambda y, dx: dx * (1 + y))

    def softmax(self, x, axis):
        return self.of_value(
            lambda x: x.softmax(axis), x, lambda y, dx: y * (dx - (y * dx).sum(axis, keepdim=True))
        )


def gradients(outputs, leaves, seed):
    """Those of a loss that uses some of `outputs`."""
    random = np.random.default_rng(seed)
    weights = [place(arrays.noise(random, y.shape, fetch(y).dtype.name)) for y in outputs]
    used = [index for index, y in enumerate(outputs) if y.requires_grad and (index + seed) % 3]
    used, weights = ([each[index] for index in used] for each in (outputs, weights))
    if not used:
        return [xp.zeros_like(x) for x in leaves]
    found = xp.autograd.grad(used, leaves, weights, allow_unused=True)
    return [xp.zeros_like(x) if grad is None else grad for x, grad in zip(leaves, found)]


class Outcome(NamedTuple):
    """Of one call, on the host."""

    kinds: list
    # What it returned, and then its arguments.
    results: list
    # None if PyTorch refuses them.
    gradients: list | None


def unfused(function):
    return function


def evaluated(program, seed, wrap, functions=REFERENCE, blur=None):
    world = World(functions)
    world.scope["blur"] = blur
    exec(program.source(blurred=blur is not None), world.scope)  # noqa: S102
    plain = world.scope["outer"]()
    function = wrap(plain)
    for call in program.calls:
        world.set(call)
        for cell in plain.__closure__ or ():
            cell.cell_contents = call["offset"]
        given = [place(call[name]) for name in program.arguments]
        leaves, found = [], None
        if TORCH and seed % 4:
            leaves = [
                x.requires_grad_() for x in [*given, world.solver.weights] if not is_integral(x)
            ]
            given = [x.clone() for x in given]
        results = [*function(*given, call["t"], call["t0"], call["count"]), *given]
        with contextlib.suppress(*[RuntimeError] * (wrap is unfused)):
            used = list(map(blur or unfused, results)) if leaves else []
            found = leaves and [np.array(fetch(x)) for x in gradients(used, leaves, seed)]
        yield Outcome([type(x) for x in results], [np.array(fetch(x)) for x in results], found)


class Functions(arrays.Case):
    def assert_within(self, result, expected, blurred, is_gradient=False):
        self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))
        if expected.dtype.kind in "biu":
            return np.testing.assert_array_equal(result, expected)
        kind, finite = np.finfo(expected.dtype), np.isfinite(expected)
        expected = expected.astype(np.result_type(expected, float))
        spread = np.max([abs(each - expected) for each in blurred], axis=0)
        spread = np.nan_to_num(spread, nan=np.inf, posinf=np.inf)
        bound = 16 * spread + 4 * kind.eps * abs(expected) + kind.tiny
        largest = np.max(abs(expected), initial=0, where=finite)
        # Where rounding leaves no digit, a divisor may be next to 0.
        lost = spread > abs(expected) / 2
        lost &= (expected != 0) | ~np.isfinite(result) | ((spread > largest / 2) & (largest > 0))
        agrees = lost | (abs(result - expected) <= bound)

        def is_alike(x):
            if expected.dtype.kind == "c":
                return ~np.isfinite(x)
            return (x == expected) | (np.isnan(x) & np.isnan(expected))

        steady = np.all([is_alike(each) for each in blurred], axis=0)
        agrees = np.where(finite, agrees, is_gradient | is_alike(result) | ~steady)
        return self.assertTrue(agrees.all(), f"{result[~agrees]} should be {expected[~agrees]}")

    def check(self, program, seed):
        try:
            expected = list(evaluated(program, seed, unfused))
        except (RuntimeError, TypeError):
            # PyTorch refuses some updates only where they need gradients.
            return self.check(program, 4 * seed) if seed % 4 else self.fail("it does not run")
        try:
            with arrays.guarded(place(np.zeros(1))):
                fused = list(evaluated(program, seed, morpho_fft.fuse, morpho_fft))
        except (TypeError, ValueError) as error:
            # A view that an update may have changed is refused when it is read, as by a return.
            if not re.search(
                "<string>|in refuse", "".join(traceback.format_tb(error.__traceback__))
            ):
                raise
            self.refusals.append(str(error))
            return None
        for runs in BLURRED_RUNS:
            blurred = [
                list(evaluated(program, seed, unfused, blur=Blur(run))) for run in range(runs)
            ]
            with contextlib.suppress(*[AssertionError] * (runs != BLURRED_RUNS[-1])):
                for call, pair in enumerate(zip(fused, expected)):
                    self.compare(*pair, [run[call] for run in blurred])
                break

    def compare(self, fused, expected, blurred):
        self.assertEqual(fused.kinds, expected.kinds)
        for index, pair in enumerate(zip(fused.results, expected.results, strict=True)):
            self.assert_within(*pair, [run.results[index] for run in blurred])
        for index, gradient in enumerate(expected.gradients or []):
            others = [run.gradients[index] for run in blurred if run.gradients]
            self.assert_within(
                fused.gradients[index], gradient, [gradient, *others], is_gradient=True
            )

    def test_each_means_the_same_fused(self):
        self.refusals = []
        warnings.simplefilter("ignore")
        for seed in SEEDS:
            program = RandomFunction(seed)
            types = [
                f"{program.calls[0][name].dtype}{program.calls[0][name].shape}"
                for name in [*program.arguments, "table", "weights"]
            ]
            with self.subTest(f"{' '.join(types)}\n{program.source()}\n", seed=seed):
                self.check(program, seed)
        print(
            f"{len(self.refusals)} of {len(SEEDS)} were refused",
            *collections.Counter(
                re.sub("<.*>", "an array", each) for each in self.refusals
            ).most_common(),
            sep="\n",
            file=sys.stderr,
        )
        self.assertLess(len(self.refusals), 0.05 * len(SEEDS))


if __name__ == "__main__":
    unittest.main()
