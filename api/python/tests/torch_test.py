"""morpho_fft.torch against torch.fft, and under each of PyTorch's transformations."""

import doctest
import functools
import unittest

import arrays
import morpho_fft
import morpho_fft.torch as ours
import torch
from arrays import DEVICE, SAMPLES

FOURIER = [name for name in ours.__all__ if name.rstrip("2n").endswith("fft")]


def noise(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, device=DEVICE, requires_grad=True)


def input_of(name, *shape):
    return noise(*shape, dtype=torch.float64 if name.startswith(("r", "ih")) else torch.complex128)


class Case(arrays.Case):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)

    def check_gradients(self, function, *inputs):
        options = {"fast_mode": True}
        self.assertTrue(
            torch.autograd.gradcheck(function, inputs, check_forward_ad=True, **options)
        )
        self.assertTrue(torch.autograd.gradgradcheck(function, inputs, **options))


class Gradients(Case):
    def test_fourier_transforms_have_the_values_and_gradients_of_torch(self):
        self.assertEqual(len(FOURIER), 18)
        for name in FOURIER * max(1, SAMPLES // 20):
            sizes = [self.pick(2, 3, 4, 7) for _ in range(2)]
            keywords = (
                {"s": sizes, "dim": (2, 0)} if name[-1] in "2n" else {"n": sizes[0], "dim": 1}
            )
            keywords["norm"] = self.pick(None, "ortho", "forward")
            with self.subTest(name, **keywords), arrays.side_stream():
                x = input_of(name, 4, 3, 5)
                function = functools.partial(getattr(ours, name), **keywords)
                expected = getattr(torch.fft, name)(x.cpu(), **keywords)
                torch.testing.assert_close(function(x).cpu(), expected)
                self.check_gradients(function, x)

    def test_cosines_and_sines(self):
        for function in ours.dct, ours.idct, ours.dst, ours.idst:
            for kind in 1, 2, 3, 4:
                keywords = {"n": self.pick(3, 6), "norm": self.pick(None, "ortho", "forward")}
                with self.subTest(function.__name__, type=kind, **keywords):
                    partial = functools.partial(function, type=kind, **keywords)
                    self.check_gradients(partial, noise(2, 5))

    def test_further_keywords(self):
        for name, keywords in [
            ("rfft2", {"keep": (3, 2), "centred_output": True}),
            ("irfft2", {"s": (7, 12), "centred_input": True}),
            ("fft2", {"s": (3, 8), "centred_input": True, "centred_output": True}),
            ("rfft", {"window": [1, 2, 3, 2, 1], "measure": "power"}),
        ]:
            with self.subTest(name):
                function, x = (
                    functools.partial(getattr(ours, name), **keywords),
                    input_of(name, 4, 5),
                )
                torch.testing.assert_close(function(x), function(x.detach()))
                self.check_gradients(function, x)

    def test_a_window_may_be_learnt(self):
        for name, count, keywords in [
            ("rfft", 7, {}),
            ("rfft", 4, {"n": 4}),
            ("fft", 4, {"n": 4, "centred_input": True}),
            ("irfft", 3, {"n": 5}),
        ]:

            def function(x, window):
                return getattr(ours, name)(x, window=window, **keywords)  # noqa: B023

            with self.subTest(name, **keywords):
                x, window = input_of(name, 2, 7), noise(count)
                expected = function(x.detach(), window.detach())
                torch.testing.assert_close(function(x, window.tolist()), expected)
                torch.testing.assert_close(function(x, window), expected)
                self.check_gradients(function, x, window)
                self.assertTrue(function(x.detach(), window).requires_grad)
        x, window = noise(2, 7).detach(), noise(7)
        self.assertTrue(morpho_fft.rfft(x, window=window).requires_grad)
        compiled = torch.compile(
            lambda x: ours.rfft(x, window=window), fullgraph=True, backend="aot_eager"
        )
        self.assertTrue(compiled(x).requires_grad)
        with self.assertRaisesRegex(TypeError, "make it an argument"):
            morpho_fft.fuse(lambda x: morpho_fft.rfft(x, window=window))(x)

    def test_convolutions(self):
        for function in ours.fftconvolve, ours.correlate:
            for mode in "full", "same", "valid", "causal", "circular":
                dtype = self.pick(torch.float64, torch.complex128)
                with self.subTest(function.__name__, mode=mode, dtype=dtype):
                    self.check_gradients(
                        functools.partial(function, mode=mode, dim=-1),
                        noise(2, 3, 7, dtype=dtype),
                        noise(1, 3, 4, dtype=dtype),
                    )


class Transformations(Case):
    def model(self, x):
        spectrum = ours.rfft2(x, norm="ortho")
        y = ours.dct(ours.irfft2(spectrum.conj() * 2, s=x.shape[-2:]))
        return ours.fftconvolve(y, x[..., :3], "causal", -1)

    def test_opcheck(self):
        for family, x in ("real", noise(3, 6)), ("complex", noise(3, 6, dtype=torch.complex128)):
            arguments = family, False, [8], [-1], "ortho", "float64", 2, 0, [4], False, False
            torch.library.opcheck(torch.ops.morpho_fft.transform, (x, *arguments))
        arguments = noise(2, 6), noise(1, 3), "same", False, [-1]
        torch.library.opcheck(torch.ops.morpho_fft.convolve, arguments)

    def test_vmap(self):
        x = noise(4, 3, 6)
        expected = self.model(x.movedim(1, 0))
        torch.testing.assert_close(torch.vmap(self.model, in_dims=1)(x), expected)

    def test_compile(self):
        backend = "inductor" if DEVICE == "cuda" else "aot_eager"
        compiled = torch.compile(self.model, fullgraph=True, backend=backend)
        for batch in 2, 3:
            x = noise(batch, 4, 6)
            expected = self.model(x)
            result = compiled(x)
            torch.testing.assert_close(result, expected)
            gradients = (torch.autograd.grad(y.square().sum(), x) for y in (result, expected))
            torch.testing.assert_close(*gradients)

    def test_sixteen_bits(self):
        for dtype in torch.float16, torch.bfloat16:
            x = noise(3, 16).detach().to(dtype)
            expected = torch.fft.rfft(x.float())
            result = ours.rfft(x).to(torch.complex64)
            torch.testing.assert_close(result, expected, atol=0.02, rtol=0)
            self.assertEqual(ours.dct(x).dtype, dtype)

    @unittest.skipUnless(DEVICE == "cuda", "needs a GPU")
    def test_graph_capture(self):
        x, graph = noise(2, 96, 300).detach(), torch.cuda.CUDAGraph()
        with ours.enable():
            self.model(torch.fft.ifft(x).real)
            with torch.cuda.graph(graph):
                result = self.model(torch.fft.ifft(x).real)
        morpho_fft.clear_plan_cache()
        x.normal_()
        graph.replay()
        torch.testing.assert_close(result, self.model(torch.fft.ifft(x).real))

    def test_docstrings(self):
        failed, attempted = doctest.testmod(ours)
        self.assertEqual((failed, attempted > 0), (0, True))


if __name__ == "__main__":
    unittest.main()
