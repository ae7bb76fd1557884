"""Fused functions under autograd, the short-time transforms, and the benchmark's jobs."""

import functools
import itertools
import pathlib
import subprocess
import sys
import unittest
from unittest import mock

import arrays
import morpho_fft as m
import numpy as np
import torch
from arrays import DEVICE, SAMPLES, noise
from random_graphs import RandomGraph, random_shapes
from torch.utils._pytree import tree_map

sys.path.append(str(pathlib.Path(__file__).parents[3] / "bench" / "timings"))
import jobs


class Case(arrays.Case):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)


class Gradients(Case):
    def seeded_graph(self, seed):
        """It, fused, and inputs that need their gradients."""
        self.random = np.random.default_rng(seed)
        shapes = random_shapes(self.random, most=200)
        hosts = [
            noise(self.random, shape, self.pick("float64", "complex128")) / 8 for shape in shapes
        ]
        fused = m.fuse(RandomGraph(self.random, hosts))
        inputs = [arrays.place(x).requires_grad_() for x in hosts]
        return fused, inputs

    def test_seeded_graphs(self):
        for seed in range(2 * SAMPLES):
            fused, inputs = self.seeded_graph(seed)
            with self.subTest(seed=seed):
                self.assertTrue(torch.autograd.gradcheck(fused, inputs, fast_mode=True))
                if seed % 8 == 0:
                    self.assertTrue(torch.autograd.gradgradcheck(fused, inputs, fast_mode=True))

    def test_seeded_graphs_under_vmap_and_in_forward_mode(self):
        for seed in range(SAMPLES):
            fused, inputs = self.seeded_graph(seed)
            axes = (-1, *[self.pick(0, None) for _ in inputs[1:]])
            calls = [
                [x if axis is None else x * factor for x, axis in zip(inputs, axes)]
                for factor in (1, 0.5, 0.75)
            ]
            batches = [
                each[0] if axis is None else torch.stack(each, axis)
                for each, axis in zip(zip(*calls), axes)
            ]
            with self.subTest(seed=seed):
                results = torch.vmap(fused, axes)(*batches)
                expected = tree_map(lambda *each: torch.stack(each), *[fused(*x) for x in calls])
                torch.testing.assert_close(results, expected, equal_nan=True)
                self.assertTrue(
                    torch.autograd.gradcheck(
                        fused,
                        inputs,
                        fast_mode=True,
                        check_forward_ad=True,
                        check_backward_ad=False,
                    )
                )

    def test_the_transforms_of_torch_func_nest(self):
        window = torch.hann_window(8, dtype=torch.double, device=DEVICE)
        gain = torch.randn(5, 1, dtype=torch.cdouble, device=DEVICE)

        def loss(x, gain):
            spectra = torch.stft(x, 8, window=window, return_complex=True) * gain
            return torch.istft(spectra, 8, window=window).sin().max()

        x, func = torch.randn(3, 16, dtype=torch.double, device=DEVICE), torch.func
        ways = [
            lambda f: func.vmap(func.grad(f, (0, 1)), (0, None))(x, gain.conj()),
            lambda f: func.hessian(lambda x: f(x, gain))(x[0]),
            lambda f: func.jvp(f, (x[0], gain.conj()), (x[1], gain)),
            lambda f: func.vmap(func.vmap(f, (0, None)), (None, 0))(x, gain.expand(2, 5, 1)),
        ]
        for way in ways:
            torch.testing.assert_close(way(m.fuse(loss)), way(loss))

    def test_indices_are_checked_within_the_product_of_a_convolution(self):
        def function(x):
            spectrum = torch.fft.fftn(x**0.5)
            spectrum[[0]] = 2.0
            return torch.cosh(spectrum / 8).sum().real

        x = torch.randn(3, 7, dtype=torch.cfloat, device=DEVICE, requires_grad=True)
        torch.testing.assert_close(
            *(torch.autograd.grad(way(x), x) for way in (m.fuse(function), function))
        )

    def test_groups(self):
        for real, inverse, norm in itertools.product(
            [False, True], [False, True], [None, "ortho", "forward"]
        ):
            group = m.Group([4, 1, 5], [1, 1, 2], real=real, inverse=inverse, norm=norm)
            dtype = torch.double if real and not inverse else torch.cdouble
            x = torch.randn(
                2, 1, 10 if real and inverse else 15, dtype=dtype, device=DEVICE, requires_grad=True
            )
            with self.subTest(real=real, inverse=inverse, norm=norm):
                self.assertTrue(torch.autograd.gradcheck(group, x, fast_mode=True))
                self.assertTrue(torch.autograd.gradgradcheck(group, x, fast_mode=True))

    def test_a_solver_of_200_steps_and_a_large_product(self):
        def solver(psi, kinetic, mixing):
            for _ in range(200):
                psi = torch.fft.ifft(
                    torch.fft.fft(psi * torch.exp(0.001j * psi.abs() ** 2))
                    * torch.exp(1j * kinetic)
                )
            return psi.real.sum() + (mixing.sin() @ mixing).square().mean()

        shapes = ((2, 16), torch.cdouble), ((16,), torch.double), ((64, 64), torch.double)
        inputs = [
            torch.randn(shape, dtype=dtype, device=DEVICE, requires_grad=True)
            for shape, dtype in shapes
        ]
        torch.testing.assert_close(
            *(torch.autograd.grad(way(*inputs), inputs) for way in (m.fuse(solver), solver))
        )

    def test_what_takes_many_passes_is_saved_and_not_computed_again(self):
        def function(x, h):
            for _ in range(3):
                x = torch.fft.ifft(torch.fft.fft(x * (x.conj() / 4).cos()) * h)
            return x

        def saved_by(way, *given):
            saved = []
            with torch.autograd.graph.saved_tensors_hooks(
                lambda x: saved.append(x) or x, lambda x: x
            ):
                return way(*given), len(saved)

        x, h = (torch.randn(9001, dtype=torch.cdouble, device=DEVICE) / 2 for _ in range(2))
        fused, (expected, _) = m.fuse(function), saved_by(function, x.requires_grad_(), h)
        result, count = saved_by(fused, x, h)
        self.assertGreater(count, 2)
        for keeps in False, True:
            ours, theirs = (
                torch.autograd.grad(y.real.sum(), x, retain_graph=True, create_graph=keeps)[0]
                for y in (result, expected)
            )
            torch.testing.assert_close(ours, theirs)
        torch.testing.assert_close(*(torch.autograd.grad(y.imag.sum(), x) for y in (ours, theirs)))
        torch.testing.assert_close(fused(x.detach(), h), expected)

    def test_a_view_of_an_outside_tensor_is_traced_once_and_follows_it(self):
        x, h = (torch.randn(4, 4, dtype=torch.cfloat, device=arrays.DEVICE) for _ in range(2))
        fused = m.fuse(plain := lambda x: x * h.conj().T[1:, None])
        with mock.patch.object(arrays.fusion, "Replay", wraps=arrays.fusion.Replay) as traces:
            for change, count in (id, 1), (torch.Tensor.exp_, 1), (torch.Tensor.t_, 2), (id, 2):
                change(h)
                torch.testing.assert_close(fused(x), plain(x))
                self.assertEqual(traces.call_count, count)
        h.data = torch.randn_like(h)
        torch.testing.assert_close(fused(x), plain(x))
        self.assertTrue(h.requires_grad_() is h and fused(x).requires_grad)

    def test_views_and_saved_tensors_that_move(self):
        def function(x, y):
            return m.fft(x * y).abs().sum()

        base = torch.randn(6, 16, dtype=torch.cdouble, device=DEVICE, requires_grad=True)
        x, y = base[:, ::2].conj(), base[:1, 1::2].expand(6, 8)
        expected = torch.autograd.grad(torch.fft.fft(x * y).abs().sum(), base)
        with torch.autograd.graph.saved_tensors_hooks(torch.clone, torch.clone):
            result = m.fuse(function)(x, y)
        torch.testing.assert_close(torch.autograd.grad(result, base), expected)


class Forms(Case):
    """A call gives the same, or is refused alike: eagerly, fused and differentiated."""

    def check(self, function, *inputs):
        def outcome(way, needs_gradients):
            given = [x.clone().requires_grad_(needs_gradients) for x in inputs]
            try:
                result = way(*given)
            except ValueError:
                return None
            if not needs_gradients:
                return [result]
            loss = (result * result.conj()).real.sum() + sum(0 * x.real.sum() for x in given)
            return [result, *torch.autograd.grad(loss, given)]

        fused = m.fuse(function)
        eager, differentiated = outcome(function, False), outcome(function, True)
        torch.testing.assert_close(outcome(fused, False), eager)
        torch.testing.assert_close(differentiated and differentiated[:1], eager)
        torch.testing.assert_close(outcome(fused, True), differentiated)
        return eager is not None

    def noise(self, shape, complex_numbers):
        return torch.randn(
            shape, dtype=torch.cdouble if complex_numbers else torch.double, device=DEVICE
        )

    def test_convolutions(self):
        served = 0
        for _ in range(3 * SAMPLES):
            rank = self.pick(1, 2, 2, 3)
            shapes = [[self.pick(1, 1, 3, 3, 4, 9, 20) for _ in range(rank)] for _ in range(2)]
            shapes[self.pick(0, 1)][0] *= self.pick(0, *[1] * 15)
            keywords = {"mode": self.pick("full", "same", "valid", "causal", "circular")}
            keywords["axes"] = self.pick(None, -1, [0], [-1, 0][:rank])
            function = functools.partial(self.pick(m.fftconvolve, m.correlate), **keywords)
            with self.subTest(function, shapes=shapes):
                served += self.check(
                    function,
                    *(self.noise(shape, self.pick(False, False, True)) for shape in shapes),
                )
        self.assertIn(served, range(SAMPLES, 3 * SAMPLES - SAMPLES // 5))

    def test_transforms(self):
        served = 0
        for _ in range(3 * SAMPLES):
            name = self.pick("fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn", "dctn", "idstn")
            shape = [self.pick(1, 2, 5, 8) for _ in range(self.pick(0, 1, 2, 2, 3))]
            axes = [int(axis) for axis in self.random.permutation(len(shape))[: self.pick(1, 2)]]
            lengths = [self.pick(shape[axis], 3, 10) for axis in axes]
            read = min(shape[axes[-1]], lengths[-1]) if axes else 1
            options = {"s": lengths, "keep": [2] * len(axes), "window": np.arange(1.0, read + 1)}
            options |= {
                "norm": "ortho",
                "measure": "power",
                "centred_input": True,
                "centred_output": True,
            }
            keywords = {key: value for key, value in options.items() if self.pick(0, 0, 1)}
            function = functools.partial(getattr(m, name), axes=axes, **keywords)
            with self.subTest(function, shape=shape):
                served += self.check(function, self.noise(shape, name[:2] not in ("rf", "ih")))
        self.assertGreater(served, SAMPLES)


class ShortTime(Case):
    def test_both_directions_are_those_of_torch(self):
        for _ in range(SAMPLES // 2):
            n_fft = self.pick(16, 25, 64)
            length = self.pick(n_fft, n_fft - 3)
            dtype = self.pick(torch.float64, torch.float64, torch.cdouble)
            x = torch.randn(*self.pick([], [3]), self.pick(200, 1111), dtype=dtype, device=DEVICE)
            shared = {
                "hop_length": self.pick(None, 3, n_fft // 2),
                "win_length": length,
                "window": torch.hamming_window(length, dtype=torch.float64, device=DEVICE),
                "center": self.pick(True, length < n_fft),
                "normalized": self.pick(True, False),
                "onesided": self.pick(None, False),
            }
            pad_mode = self.pick("reflect", "constant", "circular", "replicate")
            with self.subTest(n_fft=n_fft, dtype=dtype, pad_mode=pad_mode, **shared):
                spectra = torch.stft(x, n_fft, pad_mode=pad_mode, return_complex=True, **shared)
                torch.testing.assert_close(m.stft(x, n_fft, pad_mode=pad_mode, **shared), spectra)
                back = shared | {"return_complex": x.is_complex(), "length": self.pick(None, 150)}
                torch.testing.assert_close(
                    m.istft(spectra, n_fft, **back), torch.istft(spectra, n_fft, **back)
                )

    @unittest.skipIf(torch.__version__ < (2, 7), "PyTorch has no such option")
    def test_frames_may_be_aligned_to_the_window(self):
        x = torch.randn(2, 61, dtype=torch.float64, device=DEVICE)
        for length, hop in (10, 3), (16, 4), (11, 4):
            window = torch.hamming_window(length, dtype=x.dtype, device=DEVICE)
            arguments = x, 16, hop, length, window, False
            keywords = {"return_complex": True, "align_to_window": True}
            torch.testing.assert_close(
                m.stft(*arguments, **keywords), torch.stft(*arguments, **keywords)
            )

    def test_a_sample_that_no_window_covers_is_refused_as_in_torch(self):
        refused = 0
        window = torch.empty(8, dtype=torch.float64, device=DEVICE)
        for _ in range(60):
            window.copy_(torch.rand(8) > 0.25)
            spectra = torch.randn(5, self.pick(2, 3, 40), dtype=torch.cdouble, device=DEVICE)
            spectra[0].imag, spectra[-1].imag = 0, 0
            arguments = spectra, 8, self.pick(1, 3, 4), 8, window, self.pick(True, False)
            length = self.pick(None, 2, 30, 500)
            try:
                expected = torch.istft(*arguments, length=length)
            except RuntimeError:
                refused += 1
                with self.assertRaisesRegex(RuntimeError, "no window covers"):
                    m.istft(*arguments, length=length)
            else:
                torch.testing.assert_close(m.istft(*arguments, length=length), expected)
        self.assertIn(refused, range(10, 50))

    def test_such_a_sample_spoils_no_other_gradient_under_a_traced_window(self):
        spectra = torch.ones(3, 9, dtype=torch.cdouble, device=DEVICE, requires_grad=True)
        inverse = m.fuse(lambda x, window: m.istft(x, 4, 1, window=window, center=False))
        signal = inverse(spectra, torch.hann_window(4, dtype=torch.float64, device=DEVICE))
        signal[1:].sum().backward()
        self.assertTrue(signal[0].isnan() and spectra.grad.isfinite().all())

    def test_gradients(self):
        x = torch.randn(2, 90, dtype=torch.float64, device=DEVICE, requires_grad=True)
        window = torch.rand(16, dtype=torch.float64, device=DEVICE).add(1).requires_grad_()

        def function(x, window):
            return m.istft(m.stft(x, 16, window=window) ** 2, 16, window=window, length=95)

        self.assertTrue(torch.autograd.gradcheck(function, (x, window), fast_mode=True))


class SpecialGradients(Case):
    def test_the_gradients_of_a_real_part_that_takes_real_transforms(self):
        def function(x, h):
            return torch.fft.ifft2(torch.fft.fft2(x) * h).real

        x = torch.randn(2, 5, 6, dtype=torch.double, device=DEVICE, requires_grad=True)
        h = torch.randn(5, 6, dtype=torch.cdouble, device=DEVICE, requires_grad=True)
        fused = m.fuse(function)
        self.assertIn("backward real", fused.describe(x, h))
        self.assertTrue(torch.autograd.gradcheck(fused, (x, h), fast_mode=True))

    def test_the_angle_of_zero_has_no_gradient_whatever_follows(self):
        z = torch.tensor([0, 1j], device=DEVICE, requires_grad=True)
        m.fuse(lambda z: (1 / z.angle()).sum())(z).backward()
        self.assertEqual(z.grad[0], 0)


CAPTURE = """
import morpho_fft, torch
x, index = torch.arange(8.0, device="cuda"), torch.tensor([1, 5], device="cuda")
take, graph = morpho_fft.fuse(lambda x, index: 2 * x[index]), torch.cuda.CUDAGraph()
take(x, index)
with torch.cuda.graph(graph):
    result = take(x, index)
for last in 7, 8:
    index[1] = last
    graph.replay()
    print(result.tolist(), flush=True)
"""


class Captures(Case):
    @unittest.skipUnless(DEVICE == "cuda", "needs a GPU")
    def test_a_replay_fails_on_an_index_that_is_out_of_range(self):
        # That is the end of its process's device.
        child = subprocess.run(
            [sys.executable, "-c", CAPTURE], capture_output=True, text=True, check=False
        )
        self.assertEqual(child.stdout.splitlines()[0], "[2.0, 14.0]")
        self.assertNotIn("nan", child.stdout)
        self.assertNotEqual(child.returncode, 0)


class Jobs(Case):
    def test_each_agrees_with_torch(self):
        for name, make in (
            jobs.jobs(DEVICE, small=True) | jobs.whole_programs(DEVICE, small=True)
        ).items():
            with self.subTest(name):
                jobs.check(make())


if __name__ == "__main__":
    unittest.main()
