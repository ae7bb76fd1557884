"""Seeded programs of PyTorch give the same with enable() as without, however they are run."""

import contextlib
import doctest
import os
import subprocess
import sys
import unittest
import warnings
from unittest import mock

import arrays
import morpho_fft.torch
import torch
from arrays import DEVICE, SAMPLES
from morpho_fft.torch import _aten, _strides, enable
from torch.fft import rfft as imported_earlier

FOURIER = [name for name in torch.fft.__all__ if name.rstrip("2n").endswith("fft")]
REALS = [torch.float32, torch.float32, torch.float64]


@contextlib.contextmanager
def served():
    """Enables Morpho, and gives a mock that counts its transforms."""
    with enable(), mock.patch.object(_aten, "_plan", wraps=_aten._plan) as plans:
        yield plans


def outcome(function, *arguments):
    """What it returns, or the type of what it raises."""
    try:
        return function(*arguments)
    except Exception as error:  # noqa: BLE001
        return type(error)


def steps_of(x):
    """The strides that matter."""
    return [stride for size, stride in zip(x.shape, x.stride()) if size > 1]


class Program(torch.nn.Module):
    """The function of `x` that `lines` write out, so that each of PyTorch's compilers reads it."""

    def __init__(self, lines):
        super().__init__()
        self.source = "def forward(x):\n" + "".join(f"    {line}\n" for line in lines)
        names = {"torch": torch, "__name__": __name__}
        exec(self.source, names)  # noqa: S102
        self.function = names["forward"]

    def forward(self, x):
        return self.function(x)


class Case(arrays.Case):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        self.enterContext(warnings.catch_warnings(action="ignore"))

    def tensor(self, dtype, rank=3):
        """One with gaps, and axes in any order."""
        shape = [self.pick(2, 3, 4, 6, 7, 16) for _ in range(rank)]
        order = [int(axis) for axis in self.random.permutation(rank)]
        steps = tuple(slice(None, None, self.pick(1, 1, 2)) for _ in shape)
        whole = [size * step.step for size, step in zip(shape, steps)]
        wide = torch.complex128 if dtype.is_complex else torch.float64
        return (4 * torch.randn(whole, dtype=wide, device=DEVICE)).to(dtype)[steps].permute(order)

    def line(self, rank=3):
        """One that transforms a real `x` and leaves it real."""
        norm = self.pick(None, "ortho", "forward")
        dims = [int(dim) for dim in self.random.permutation(rank)[: self.pick(1, 2, rank)]]
        one = f"n={self.pick(None, 4, 9, f'2 * x.shape[{dims[0]}]')}, dim={dims[0]}, norm={norm!r}"
        many = f"dim={dims}, norm={norm!r}"
        stft = f"8, {self.pick(2, 3)}, window=x.new_ones([8]).cumsum(0).sin() + 2"
        signals = "x.reshape(1, -1).repeat(2, 2)"
        return "x = " + self.pick(
            f"torch.fft.irfft(torch.fft.rfft(x, {one}) * 2, {one})",
            f"torch.fft.hfft(torch.fft.ihfft(x, {one}), dim={dims[0]}, n=x.shape[{dims[0]}])",
            f"torch.fft.ifft(torch.fft.fft(x, {one}).conj(), dim={dims[-1]}).real",
            f"torch.fft.irfftn(torch.fft.rfftn(x, {many}), [x.shape[d] for d in {dims}], {many})",
            f"torch.view_as_real(torch.fft.fftn(x, {many})).sum(-1)",
            f"torch.fft.ifft2(torch.complex(x, x.flip(0)), norm={norm!r}).imag",
            f"torch.view_as_real(torch.stft({signals}, {stft}, return_complex=True)).sum(-1)",
            f"torch.istft(torch.stft({signals}, {stft}, return_complex=True), {stft})[None]"
            ".repeat(2, 1, 1)",
        )

    def program(self):
        return Program([self.line(), self.line(), "return x"])

    def assert_alike(self, result, expected):
        if isinstance(expected, type) or isinstance(result, type):
            return self.assertIs(result, expected)
        self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))
        error, size = (
            torch.linalg.vector_norm(x.detach().to(torch.complex128))
            for x in (result.to(torch.complex128) - expected.to(torch.complex128), expected)
        )
        bound = (
            4e-3
            if expected.dtype in (torch.half, torch.chalf)
            else 50 * torch.finfo(expected.dtype).eps
        )
        return self.assertLessEqual(error, bound * max(size, 1))

    def compare(self, function, *arguments):
        """Returns whether PyTorch's result is one, which Morpho has then worked out too."""
        expected = outcome(function, *arguments)
        with served() as plans:
            result = outcome(function, *arguments)
        self.assert_alike(result, expected)
        if not isinstance(expected, type):
            self.assertEqual(steps_of(result), steps_of(expected))
        return not isinstance(expected, type) and plans.called


class Eager(Case):
    def call(self):
        """Any function of torch.fft, with arguments that may be wrong."""
        name = self.pick(*FOURIER)
        real = name.startswith(("r", "ih"))
        others = torch.int32, torch.bool, torch.float16, torch.complex64
        dtype = self.pick(
            *REALS * 3, *others, *[] if real else [torch.complex64, torch.cdouble] * 4
        )
        x = self.tensor(dtype, self.pick(1, 2, 3, 3, 4))
        dims = [int(dim) - self.pick(0, x.ndim) for dim in self.random.permutation(x.ndim)]
        dims = self.pick(*[dims[:2]] * 6, dims, dims[:1], [], [0, 0], [x.ndim])
        sizes = [self.pick(*[-1, 1, 2, 4, 5, 8, 12] * 3, 0) for _ in dims]
        keywords = {"norm": self.pick(*[None, "ortho", "forward"] * 6, "unitary")}
        if name[-1] in "2n":
            keywords |= {"dim": dims, "s": self.pick(None, sizes)}
        else:
            axis = self.pick("dim", "dim", "axis")
            keywords |= {axis: dims[0] if dims else -1, "n": self.pick(None, *sizes)}
        if name.startswith(("irfft", "hfft")):
            # cuFFT's inverse of a spectrum that is not Hermitian is undefined.
            x = x if DEVICE == "cpu" else torch.ones_like(x)
            keywords |= {} if DEVICE == "cpu" else {"s" if name[-1] in "2n" else "n": None}
        return name, x, keywords

    def test_calls_have_the_same_results_and_errors(self):
        worked = refused = 0
        for _ in range(4 * SAMPLES):
            name, x, keywords = self.call()
            with self.subTest(name, x=(x.shape, x.stride(), x.dtype), **keywords):
                function = lambda: getattr(torch.fft, name)(x, **keywords)  # noqa: B023
                worked += self.compare(function)
                refused += isinstance(outcome(function), type)
        self.assertGreater(worked, 2 * SAMPLES)
        self.assertGreater(refused, SAMPLES // 4)
        self.assertGreater(worked + refused, 3.6 * SAMPLES)

    @unittest.skipIf(torch.__version__ < (2, 13), "its meta kernels are wrong")
    def test_results_on_a_gpu_would_lie_as_pytorch_predicts(self):
        for _ in range(4 * SAMPLES):
            name, last = self.pick(("_fft_c2c", True), ("_fft_r2c", True), ("_fft_c2r", 5))
            x = self.tensor(
                torch.float32 if name == "_fft_r2c" else torch.cfloat, self.pick(2, 3, 5)
            )
            dims = [int(dim) for dim in self.random.permutation(x.ndim)[: self.pick(1, 2, 3, 5)]]
            like = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="meta")
            expected = getattr(torch.ops.aten, name)(like, dims, 0, last)
            strides = _strides.result_strides(
                name, (x.shape, expected.shape), x.stride(), dims, True
            )
            self.assertEqual(tuple(strides), expected.stride(), (name, x.shape, x.stride(), dims))

    def test_out_is_resized_and_may_be_the_input(self):
        def into(name, x, size):
            whole = getattr(torch.fft, name)(x)
            out = x.clone() if size == "input" else whole.new_zeros(size or whole.shape)
            self.assertIs(getattr(torch.fft, name)(out if size == "input" else x, out=out), out)
            return out.contiguous()

        for name in "fft", "rfft", "ifftn", "ihfft2":
            for size in None, (0,), (3, 1):
                self.assertTrue(self.compare(into, name, self.tensor(torch.float32), size))
        self.assertTrue(self.compare(into, "fft2", self.tensor(torch.complex64), "input"))

    def test_programs_and_their_gradients(self):
        def gradient(program, x):
            x = x.detach().requires_grad_()
            y = program(x)
            return torch.cat([y.flatten(), torch.autograd.grad(y.square().sum(), x)[0].flatten()])

        for _ in range(SAMPLES // 2):
            program, x = self.program(), self.tensor(self.pick(*REALS))
            with self.subTest(program.source), arrays.side_stream():
                self.assertTrue(self.compare(gradient, program, x))

    def test_names_that_were_imported_earlier_are_served_until_the_last_scope_ends(self):
        x = self.tensor(torch.float32)
        with served() as plans:
            with enable():
                pass
            imported_earlier(x)
            self.assertEqual(plans.call_count, 1)
        with mock.patch.object(_aten, "_plan") as plans:
            imported_earlier(x)
        plans.assert_not_called()

    def test_tensors_on_the_cpu_stay_with_pytorch(self):
        with mock.patch.dict(os.environ, MORPHO_DEVICE=""), served() as plans:
            torch.fft.rfft(torch.ones(8))
        plans.assert_not_called()

    def test_an_older_pytorch_is_named(self):
        script = (
            "import torch; torch.__version__ = type(torch.__version__)('2.5.1'); "
            "import morpho_fft.torch"
        )
        run = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
        self.assertIn(b"ImportError: morpho_fft needs PyTorch 2.6 or later", run.stderr)

    def test_docstring(self):
        (test,) = doctest.DocTestFinder().find(morpho_fft.torch.enable)
        self.assertEqual(doctest.DocTestRunner().run(test).failed, 0)


class Tools(Case):
    def check(self, tool, count):
        """Each program, as `tool` remakes it for an input, is as under stock PyTorch."""
        worked = 0
        for _ in range(count):
            program, x = self.program(), self.tensor(torch.float32)
            with self.subTest(program.source, x=(x.shape, x.stride())):
                worked += self.compare(lambda: tool(program, x)(x))  # noqa: B023
        self.assertGreaterEqual(worked, max(count // 3, 1))

    def test_autocast(self):
        self.check(lambda program, _: torch.autocast(DEVICE)(program), SAMPLES // 5)
        x = torch.full((32, 32), 100, dtype=torch.float16, device=DEVICE)
        with torch.autocast(DEVICE):
            self.assertTrue(self.compare(lambda: torch.fft.rfft2(x).to(torch.cfloat).isinf() * 1.0))

    def test_trace(self):
        self.check(torch.jit.trace, SAMPLES // 10)

    def test_script(self):
        self.check(
            lambda program, _: torch.jit.CompilationUnit(program.source).forward, SAMPLES // 10
        )

    def test_symbolic_trace(self):
        self.check(lambda program, _: torch.fx.symbolic_trace(program), SAMPLES // 10)

    def test_vmap_and_forward_mode(self):
        def tool(program, _):
            return lambda x: torch.func.jvp(torch.vmap(program), (x[None] + 0,), (x[None] * 2,))[1]

        self.check(tool, SAMPLES // 10)

    def test_export(self):
        self.check(lambda program, x: torch.export.export(program, (x,)).module(), SAMPLES // 15)

    def test_inductor(self):
        def tool(program, _):
            torch.compiler.reset()
            # That of PyTorch 2.6 gets `hfft` wrong with or without Morpho.
            is_sound = torch.__version__ >= (2, 7) or "hfft" not in program.source
            return torch.compile(program, fullgraph=True) if is_sound else program

        self.check(tool, SAMPLES // 25)


if __name__ == "__main__":
    unittest.main()
