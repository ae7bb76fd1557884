"""A fused function means what the function means: its types, state, updates and gradients."""

import collections
import copy
import gc
import pickle
import time
import unittest
import weakref

import arrays
import morpho_fft as m
import numpy as np
from arrays import fetch, noise, place

TORCH = arrays.KIND.startswith("torch")
if TORCH:
    import torch

GAIN = 1.0
Pair = collections.namedtuple("Pair", "first second")


@m.fuse
def doubled(x):
    return 2 * x


def halved(x):
    return x / 2


class Solver:
    def __init__(self):
        self.gain, self.steps, self.weights = 1.0, 0, place(np.ones(4))

    def step(self, x):
        return x * self.gain * self.weights

    @m.fuse
    def fused_step(self, x):
        return self.step(x)

    @m.fuse
    def advance(self, x):
        self.steps += 1
        self.last = x * self.steps
        self.weights *= x


class Case(arrays.Case):
    def assert_gives(self, result, expected, dtype=None):
        np.testing.assert_array_equal(fetch(result), np.asarray(expected, dtype), strict=True)


class Types(Case):
    def test_a_complex_constant_with_no_imaginary_part(self):
        self.assert_gives(m.fuse(lambda x: m.sqrt(x + 0j))(place(np.array([-4.0]))), [2j])

    def test_pythons_numbers_keep_their_precision(self):
        elapsed = m.fuse(lambda x, t, t0: x * (t - t0))
        for t in 1700000003.0, 1700000005.0:
            result = elapsed(place(np.ones(1, "float32")), t, 1700000000.0)
            self.assert_gives(result, [t - 1700000000], "float32")

    def test_wide_integers(self):
        times, x = place(2**62 + np.arange(3)), place(np.ones(3, "float32"))
        whole, product = m.fuse(lambda t, x: (t - t[0], (t - t[0]) * x))(times, x)
        self.assert_gives(whole, [0, 1, 2])
        self.assert_gives(product, [0, 1, 2], "float32" if TORCH else "float64")

    def test_positions_are_exact_at_any_length_and_widen_nothing(self):
        one = place(np.ones(1, "float32"))
        for length in 2**25, 2**33:
            x = one.expand(length) if TORCH else np.broadcast_to(one, length)
            ends = m.fuse(lambda x: (x * m.frequency(x, 0))[-4:])(x)
            self.assert_gives(ends, [-4, -3, -2, -1], "float32")

    def test_a_phase_in_f64_and_transforms_in_f32(self):
        host, phase = noise(self.random, [64], "complex64"), np.linspace(0, 5e6, 64)
        expected = np.fft.fft(host * np.exp(1j * phase).astype("complex64"))

        def shifted(x, phase):
            return m.fft(x * m.exp(1j * phase).astype("complex64"))

        self.assert_same(m.fuse(shifted)(place(host), place(phase)), expected)
        self.assert_same(m.fuse(lambda x: shifted(x, phase))(place(host)), expected)

    def test_casts_cast(self):
        x = place(np.array([-2.75, 1.5, 2049.25]))
        self.assert_gives(m.fuse(lambda x: x - x.astype(int))(x), [-0.75, 0.5, 0.25])
        self.assert_gives(m.fuse(lambda x: x.astype("int32"))(x), [-2, 1, 2049], "int32")
        self.assert_gives(
            m.fuse(lambda x: x.astype("float16").astype(float))(x), [-2.75, 1.5, 2050]
        )
        scaled = m.fuse(lambda x: x * 0.5)(place(np.array([65535], "uint16")))
        self.assert_gives(scaled, [32767.5], "float32" if TORCH else "float64")

    def test_operators(self):
        x = place(np.arange(8.0).reshape(4, 2))
        self.assert_gives(m.fuse(lambda x: m.index(x, 0) & 1)(x), [[0], [1], [0], [1]])
        turned = m.fuse(lambda x: x.transpose(-2, -1))(x)
        self.assert_gives(turned, fetch(x.transpose(-2, -1)))

    def test_special_values(self):
        self.assert_gives(m.fuse(lambda x: x.mean())(place(np.zeros(0))), np.nan)
        self.assert_gives(m.fuse(lambda x: 1 / x)(place(np.array([np.inf + 0j]))), [0j])
        below = place(np.array([complex(-4, -0.0), complex(-4, -1e-300)]))
        np.testing.assert_allclose(fetch(m.fuse(m.sqrt)(below)), [-2j, -2j])
        z = np.array([0.5 + 1j, 400 - 2j, -3j])
        self.assert_same(m.fuse(m.tanh)(place(z)), np.tanh(z))
        self.assert_gives(
            m.fuse(lambda x: m.pad(x, 1, 0) * np.inf)(place(np.ones(1))), [np.nan, np.inf]
        )

    def test_a_constant_array_may_have_any_numbers(self):
        for table in np.array([np.nan, 0.0]), np.array([np.nan, -0.0]):
            result = m.fuse(lambda x, table=table: x / table)(place(np.ones(2)))
            self.assert_gives(result, [np.nan, np.copysign(np.inf, table[1])])

    def test_true_is_not_1(self):
        function = m.fuse(lambda x, key: x + (10 if key is True else 20))
        self.assertEqual(
            [fetch(function(place(np.zeros(1)), key))[0] for key in (True, 1)], [10, 20]
        )


class State(Case):
    def test_attributes_and_arrays_changed_in_place(self):
        solver, x = Solver(), place(np.ones(4))
        for step in m.fuse(solver.step), solver.fused_step:
            solver.gain, solver.weights[:] = 1.0, 1
            self.assert_gives(step(x), np.ones(4))
            solver.gain = 2
            self.assert_gives(step(x), np.full(4, 2.0))
            solver.weights[1] = 5
            self.assert_gives(step(x), [2.0, 10, 2, 2])

    def test_globals_and_closures(self):
        global GAIN
        offset = 0
        function = m.fuse(lambda x: x * GAIN + offset)
        for GAIN, offset in (1.0, 0), (3.0, 0), (3.0, 4):
            self.assert_gives(function(place(np.ones(1))), [GAIN + offset])

    @unittest.skipIf(arrays.KIND == "cupy", "nothing shows what reads its arrays")
    def test_what_is_unchanged_is_not_traced_again(self):
        solver, x = Solver(), place(np.ones(4))
        with arrays.counted_traces() as traces:
            for _ in range(3):
                solver.fused_step(x)
        self.assertEqual(traces.call_count, 1)

    def test_what_cannot_be_watched_is_read_at_each_call(self):
        random, x = np.random.default_rng(0), place(np.ones(1))
        drawn, timed = (
            m.fuse(lambda x: x * random.random()),
            m.fuse(lambda x: x * time.perf_counter()),
        )
        for expected in np.random.default_rng(0).random(4):
            self.assert_gives(drawn(x), [expected])
            self.assertLess(time.perf_counter(), fetch(timed(x))[0])

    @unittest.skipIf(arrays.KIND == "cupy", "its arrays refuse an update by a traced one")
    def test_what_it_stores_is_stored_at_each_call(self):
        solver = Solver()
        for step in 1, 2, 3:
            solver.advance(place(np.full(4, 2.0)))
            self.assertEqual(solver.steps, step)
            self.assert_gives(solver.last, np.full(4, 2.0 * step))
            self.assert_gives(solver.weights, np.full(4, 2.0**step))

    def test_a_trace_lives_no_longer_than_its_function_or_its_object(self):
        for makes_its_own in True, False:
            solver = Solver()
            solver.fused = m.fuse(solver.step) if makes_its_own else solver.fused_step
            solver.fused(place(np.ones(4)))
            weights = weakref.ref(solver.weights)
            del solver
            gc.collect()
            self.assertIsNone(weights())


class Updates(Case):
    def test_an_argument(self):
        @m.fuse
        def accumulate(total, x):
            total += abs(m.fft(x))

        total, x = place(np.zeros(4)), place(np.ones(4))
        for _ in range(2):
            accumulate(total, x)
        self.assert_gives(total, [8.0, 0, 0, 0])

    def test_aliases_and_slices(self):
        def function(x):
            y = x * 1
            alias, part = y, y[1::2]
            y += 1
            part[0] = 7
            return alias, part

        whole, part = m.fuse(function)(place(np.zeros(4)))
        self.assert_gives(whole, [1.0, 7, 1, 1])
        self.assert_gives(part, [7.0, 1])

    def test_a_transform_takes_out(self):
        state = place(np.ones(4, complex))
        self.assertIs(m.fuse(lambda x: m.fft(x, out=x))(state), state)
        self.assert_gives(state, [4 + 0j, 0, 0, 0])

    def test_arguments_that_overlap_are_refused_and_left_alone(self):
        def function(x, y):
            x += 1
            return y * 2

        base = place(np.zeros(4))
        with self.assertRaisesRegex(ValueError, "shares memory"):
            m.fuse(function)(base[1:], base[:3])
        self.assert_gives(base, np.zeros(4))
        self.assert_gives(m.fuse(function)(base, base), np.full(4, 2.0))


class Habits(Case):
    def test_dicts_and_named_tuples(self):
        function = m.fuse(lambda given: {"pair": Pair(given["x"] + 1, given["pair"].second * 3)})
        for _ in range(2):
            x = place(np.ones(1))
            pair = function({"x": x, "pair": Pair(x, x)})["pair"]
            self.assertEqual([fetch(pair.first)[0], fetch(pair.second)[0]], [2, 3])

    def test_pickling_and_copying(self):
        x = place(np.ones(2))
        for clone in copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each)):
            self.assert_gives(clone(doubled)(x), [2.0, 2])
            self.assert_gives(clone(m.fuse(halved))(x), [0.5, 0.5])
            self.assert_gives(clone(m.Plan(m.fft, x))(x), [2 + 0j, 0])

    def test_a_subclass(self):
        class Tagged(type(place(np.ones(1)))):
            pass

        x = place(np.ones(4))
        x = x.as_subclass(Tagged) if TORCH else x.view(Tagged)
        result = m.fuse(lambda x: x * m.index(x, 0) + 1)(x)
        self.assertIs(type(result), Tagged)
        self.assert_gives(result, [1.0, 2, 3, 4])

    def test_a_subclass_with_its_own_operators_keeps_them(self):
        class Odd(type(place(np.ones(1)))):
            def __mul__(self, other):
                return self + other

        x = place(np.ones(1))
        x = x.as_subclass(Odd) if TORCH else x.view(Odd)
        self.assert_gives(m.fuse(lambda x: x * 3)(x), [4.0])

    def test_attributes_are_those_of_the_array(self):
        def attributes(x):
            return tuple(x.shape), x.ndim, str(x.dtype), len(x), x.size() if TORCH else x.size

        x = place(np.ones((2, 3), "float32"))
        self.assertEqual(m.fuse(attributes)(x), attributes(x))

    def test_padding_with_the_edge(self):
        padded = m.fuse(lambda x: m.pad(x, 2, 2, "edge"))(place(np.arange(2.0)))
        self.assert_gives(padded, [0.0, 0, 0, 1, 1, 1])


@unittest.skipUnless(TORCH, "only PyTorch has them")
class Gradients(Case):
    def assert_as_unfused(self, function, x, loss):
        x.requires_grad_()
        found = [torch.autograd.grad(loss(each(x)), x) for each in (m.fuse(function), function)]
        self.assertTrue(found[1][0].isfinite().all())
        torch.testing.assert_close(*found)

    def test_an_output_that_the_loss_does_not_use(self):
        def function(x):
            power = abs(torch.fft.rfft(x)) ** 2
            return power.sum(), torch.log10(power)

        self.assert_as_unfused(function, place(np.ones(8)), lambda results: results[0])

    def test_a_large_negative_power(self):
        self.assert_as_unfused(lambda x: x**-20, place(np.float32([0.02])), torch.sum)

    def test_a_saved_tensor_whose_type_has_changed(self):
        x = place(np.ones(4)).requires_grad_()
        loss = m.fuse(lambda x: (x * x).sum())(x)
        x.data = x.data.float()
        with self.assertRaisesRegex(RuntimeError, "was .* float64, but is now"):
            loss.backward()

    def test_a_modules_parameters_and_mode(self):
        class Layer(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.weight = torch.nn.Parameter(place(np.ones(4)))

            def step(self, x):
                return x * self.weight * (2 if self.training else 1)

        layer, x = Layer(), place(np.full(4, 3.0))
        layer.fused = m.fuse(layer.step)
        optimizer = torch.optim.SGD(layer.parameters(), 0.5)
        layer.fused(x).sum().backward()
        self.assert_gives(layer.weight.grad, np.full(4, 6.0))
        optimizer.step()
        self.assert_gives(layer.fused(x), np.full(4, -12.0))
        self.assert_gives(layer.eval().fused(x), np.full(4, -6.0))


if __name__ == "__main__":
    unittest.main()
