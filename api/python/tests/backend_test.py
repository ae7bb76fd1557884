"""Programs of PyTorch give the same under torch.compile with Morpho's back end as eagerly.

FIRST is the first seed of the random ones, and PROGRAMS their count.
"""

import copy
import doctest
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest
import warnings
from unittest import mock

import arrays
import morpho_fft
import numpy as np
import torch
from arrays import DEVICE
from morpho_fft.compiler import nodes, operators, rewriting
from morpho_fft.torch import _backend, backend
from torch import fft
from torch._dynamo.utils import counters
from torch.utils.checkpoint import checkpoint

sys.path.append(str(pathlib.Path(__file__).parents[3] / "bench" / "timings"))
import jobs
import mixed_programs

FIRST = int(os.environ.get("FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("PROGRAMS", "100")))

# A and B are variables, and D is an axis.
TRANSFORMS = ["fft.fft(A, dim=D)", "fft.ifft(A, 6, D, 'ortho')", "fft.rfft(A.real)", "fft.fftn(A)"]
TRANSFORMS += ["fft.irfft(fft.rfft(A.real) * 2, A.shape[-1])", "fft.ifft2(A, norm='forward')"]
SAID = ["A + B", "A * B / 4", "A - 1j", "(A * A.conj()).real", "A.sum(D, keepdim=True)", "A.sin()"]
SAID += ["A.mean(D)", "fft.fftshift(A)", "torch.cat([A, B], D)", "torch.zeros_like(A)", "A.clone()"]
SAID += ["torch.zeros(A.shape, dtype=A.dtype, device=A.device)", "A / A.size(D) ** 0.5", "A @ B.mT"]
SAID += ["A * torch.exp(1j * B.real)", "A.contiguous()", "torch.stack(A.unbind(D)[:2])"]
VIEWS = ["A[1:]", "A[..., ::2]", "A.real", "A.imag", "A.transpose(0, D)", "A[None]", "A.detach()"]
VIEWS += ["A.reshape(-1, A.shape[-1])", "A.chunk(2, D)[-1]", "A.expand(2, *A.shape)", "A[0]"]
LACKED = ["A.cumsum(D)", "torch.tril(A)", "A.real.logsumexp(D, True)", "A.prod(D, True) / 64"]
LACKED += ["A * fft.fftfreq(A.shape[-1], device=A.device)", "torch.rot90(A)"]
UPDATES = ["A *= 2", "A += B * 1", "A[..., :1] = B[..., -1:] * 1", "A.mul_(0.5)", "A[0] -= 1"]
UPDATES += ["A.cumsum_(D)", "A.real.neg_()"]


def noise(*shape, dtype=torch.float64):
    return torch.randn(*shape, dtype=dtype, device=DEVICE)


def defined(lines, results):
    source = "".join(f"    {line}\n" for line in [*lines, f"return {', '.join(results)},"])
    names = {"torch": torch, "fft": fft, "__name__": __name__}
    exec(f"def program(v0, v1):\n{source}", names)  # noqa: S102
    return names["program"]


def outcome(program, inputs):
    """Its results, its arguments afterwards, and the gradients of a loss of the results."""
    given = [x.clone() for x in inputs]
    results = program(*given)
    terms = [(y * (1 + 0.5j) * (1 + y)).real.sum() for y in results if y.requires_grad]
    leaves = [x for x in inputs if x.requires_grad]
    found = torch.autograd.grad(sum(terms), leaves, materialize_grads=True) if terms else ()
    return [*results, *given, *found]


def random_program(seed):
    """Its text, the function, and its inputs. Each statement is one that runs eagerly."""
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    torch.manual_seed(seed)
    shape = [pick([2, 3, 4, 6]) for _ in range(pick([2, 2, 3]))]
    inputs = [noise(*shape, dtype=pick([torch.float64, torch.complex128])) / 4 for _ in range(2)]
    inputs = [x.requires_grad_(bool(random.integers(3))) for x in inputs]
    lines, names = [], ["v0", "v1"]
    for _ in range(pick([5, 10, 20])):
        kind = pick([TRANSFORMS, TRANSFORMS, SAID, SAID, VIEWS, LACKED, UPDATES])
        parts = {"A": pick([names[-1], pick(names)]), "B": pick(names), "D": pick(["0", "-1"])}
        text = re.sub(r"\b[ABD]\b", lambda found, parts=parts: parts[found[0]], pick(kind))
        new = [] if kind is UPDATES else [f"v{len(names)}"]
        line = " = ".join([*new, text])
        try:
            results = outcome(defined([*lines, line], names + new), inputs)
        except (RuntimeError, IndexError, TypeError, ValueError):
            continue
        if all(x.ndim and 0 < x.numel() < 500 and x.abs().max() < 1e3 for x in results):
            lines, names = [*lines, line], names + new
    results = [names[-1], *(pick(names) for _ in range(pick([0, 1, 2])))]
    return "\n".join([*lines, str(results)]), defined(lines, results), inputs


def without_inductor(graph, inputs):
    rewriting.take_regions(graph)
    return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)


class Case(arrays.Case):
    def setUp(self):
        super().setUp()
        warnings.simplefilter("ignore")
        torch.manual_seed(0)
        torch.compiler.reset()
        self.spy = self.enterContext(
            mock.patch.object(rewriting, "take_regions", wraps=rewriting.take_regions)
        )
        self.runs = self.enterContext(mock.patch.object(operators, "_run", wraps=operators._run))

    def left(self):
        """The names of what was left to PyTorch in the graphs so far, with "transform" for those."""
        return [
            "transform" if nodes.is_transform(node) else nodes.name_of(node)
            for call in self.spy.call_args_list
            for module in call.args[0].modules()
            for node in getattr(getattr(module, "graph", None), "nodes", [])
            if node.op.startswith("call")
        ]

    def check(self, program, *inputs, compiled=None, **options):
        """That it gives the same when it is compiled, and that Morpho ran all of its transforms."""
        compiled = compiled or torch.compile(program, backend=backend, fullgraph=True, **options)
        self.runs.reset_mock()
        torch.testing.assert_close(outcome(compiled, inputs), outcome(program, inputs))
        self.assertTrue(self.runs.called)
        self.assertNotIn("transform", self.left())


class Programs(Case):
    def test_seeded_programs(self):
        checked = 0
        for seed in SEEDS:
            text, program, inputs = random_program(seed)
            ours, stock = (
                (backend, "inductor") if seed % 20 == 0 else (without_inductor, "aot_eager")
            )
            expected = outcome(program, inputs)

            def compare(way, seed=seed, program=program, inputs=inputs, expected=expected):
                torch.compiler.reset()
                compiled = torch.compile(program, backend=way, dynamic=seed % 3 == 0)
                torch.testing.assert_close(outcome(compiled, inputs), expected)

            with self.subTest(f"{inputs[0].shape}\n{text}\n", seed=seed):
                self.spy.reset_mock()
                try:
                    compare(ours)
                except (RuntimeError, AssertionError):
                    # It is excused only if PyTorch's own compiler fails too.
                    try:
                        compare(stock)
                    except (RuntimeError, AssertionError):
                        continue
                    raise
                self.assertNotIn("transform", self.left())
                checked += 1
        print(f"{checked} of {len(SEEDS)} agree", file=sys.stderr)
        self.assertGreater(checked, 0.9 * len(SEEDS))

    def test_each_of_the_benchmarks_programs_is_one_region(self):
        for name, make in jobs.whole_programs(DEVICE, small=True).items():
            with self.subTest(name):
                self.spy.reset_mock()
                job = make()
                jobs.check(job._replace(fused=torch.compile(job.stock, backend=backend)))
                self.assertEqual(self.left().count("morpho_region"), 1)
                self.assertLessEqual(set(self.left()), {"morpho_region", "getitem", "permute"})

    def test_the_benchmarks_mixed_programs(self):
        for name, make in jobs.whole_programs(DEVICE, True, mixed_programs.MAKERS).items():
            with self.subTest(name):
                job = make()
                jobs.check(job._replace(fused=torch.compile(job.stock, backend=without_inductor)))

    def test_a_neural_operator_computes_only_its_modes(self):
        def layer(x, weights):
            spectrum = fft.rfft2(x)
            mixed = torch.zeros(spectrum.shape, dtype=spectrum.dtype, device=x.device)
            for rows, part in zip((slice(-3, None), slice(3)), weights.chunk(2, 2)):
                mixed[..., rows, :4] = torch.einsum(
                    "bixy,ioxy->boxy", spectrum[..., rows, :4], part
                )
            return (fft.irfft2(mixed, s=x.shape[-2:]),)

        for size in 24, 25:
            torch.compiler.reset()
            x, weights = noise(2, 3, 32, size), noise(3, 3, 6, 4, dtype=torch.cdouble)
            # cuFFT's real inverse of a spectrum that is not Hermitian is undefined.
            host = [each.cpu().requires_grad_() for each in (x, weights)]
            compiled = torch.compile(layer, backend=backend, fullgraph=True)
            results = outcome(compiled, [each.to(DEVICE) for each in host])
            torch.testing.assert_close([each.cpu() for each in results], outcome(layer, host))
            self.assertEqual(self.runs.call_count % 2, 0)
            for call in self.runs.call_args_list:
                self.assertRegex(call.args[1].operation.describe(), r"\(2, 3, 6, 4\)")

    def test_the_docstring(self):
        self.assertEqual(doctest.testmod(_backend), (0, 2))


def filtered(x, h):
    return (fft.irfft(fft.rfft(x) * fft.rfft(h), x.shape[-1]),)


class Features(Case):
    def test_new_sizes_compile_no_new_graph(self):
        compiled = torch.compile(filtered, backend=backend, dynamic=True)
        for rows, length in (3, 16), (5, 24), (7, 30):
            inputs = noise(rows, length).requires_grad_(), noise(length).requires_grad_()
            self.check(filtered, *inputs, compiled=compiled)
        self.assertEqual(self.spy.call_count, 1)

    def test_a_size_that_morpho_refuses_runs_in_pytorch(self):
        def program(x, w):
            return (fft.fft(x) @ w,)

        compiled = torch.compile(program, backend=backend, dynamic=True)
        for size in 3, 700:
            x, w = noise(size + 1, size), noise(size, size + 2, dtype=torch.cdouble)
            inputs = x.requires_grad_(), w.requires_grad_()
            self.runs.reset_mock()
            torch.testing.assert_close(outcome(compiled, inputs), outcome(program, inputs))
            self.assertEqual(self.runs.called, size == 3)

    def test_results_lie_as_they_do_eagerly(self):
        def program(x):
            return fft.fft(x.t(), dim=0) * 2, (fft.rfft(x) + 1).permute(1, 0)

        x = noise(6, 8)
        for result, expected in zip(torch.compile(program, backend=backend)(x), program(x)):
            self.assertEqual(result.stride(), expected.stride())

    def test_views_of_one_result_share_an_update(self):
        def program(x):
            y = fft.fft(x)
            return y[:4], y[2:]

        first, second = torch.compile(program, backend=backend)(noise(8))
        first.zero_()
        self.assertEqual(second[:2].tolist(), [0, 0])

    def test_an_argument_may_be_updated_after_its_transform(self):
        def program(x, h):
            (y,) = filtered(x + 1, h)
            x.mul_(3)
            return (y + x,)

        self.check(program, noise(3, 8).requires_grad_(), noise(8).requires_grad_())

    def test_a_linear_region_keeps_no_argument_for_its_gradient(self):
        x, buffer = noise(8).requires_grad_(), noise(8)
        y = torch.compile(lambda x, b: fft.rfft(x + b).real, backend=backend)(x, buffer)
        buffer.zero_()
        y.sum().backward()
        torch.testing.assert_close(x.grad, torch.autograd.grad(fft.rfft(x).real.sum(), x)[0])

    def test_modes_within_a_program(self):
        def program(x, w):
            with torch.no_grad():
                constant = fft.fft(x).abs()
            with torch.autocast(DEVICE, torch.bfloat16):
                low = fft.ifft(fft.fft(x) * 2).real @ w
            return constant * fft.fft(x).real, low

        x, w = noise(4, 8, dtype=torch.float32), torch.eye(8, device=DEVICE)
        compiled = torch.compile(program, backend=backend, fullgraph=True)
        inputs = x.requires_grad_(), w
        torch.testing.assert_close(
            outcome(compiled, inputs), outcome(program, inputs), rtol=2e-2, atol=2e-2
        )
        self.assertNotIn("transform", self.left())

    def test_graphs_within_graphs(self):
        def program(x, h):
            return checkpoint(filtered, x.sin(), h, use_reentrant=False)

        self.check(program, noise(3, 8).requires_grad_(), noise(8).requires_grad_())

    def test_a_model_of_many_other_layers(self):
        class Model(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.embedding, self.norm = torch.nn.Embedding(9, 8), torch.nn.BatchNorm1d(6)
                self.mixing = torch.nn.Sequential(torch.nn.Conv1d(6, 6, 1), torch.nn.LayerNorm(8))
                self.gain = torch.nn.Parameter(torch.randn(4, 8, 2))

            def forward(self, tokens, scale):
                x = self.norm(self.embedding(tokens))
                spectrum = fft.rfft(x, dim=1, norm="ortho") * torch.view_as_complex(self.gain)
                x = x + fft.irfft(spectrum * scale, x.shape[1], 1) * self.norm.running_mean[:, None]
                return fft.fft2(self.mixing(torch.relu_(x))).real.square().mean()

        ours = Model().to(DEVICE, torch.float64)
        stock = copy.deepcopy(ours)
        compiled = torch.compile(ours, backend=backend)
        for rows, scale in (2, 0.5), (3, 1.5), (5, 2.5):
            tokens = torch.randint(9, (rows, 6), device=DEVICE)
            gradients = [
                torch.autograd.grad(model(tokens, scale), list(model.parameters()))
                for model in (compiled, stock)
            ]
            torch.testing.assert_close(*gradients)
        self.assertNotIn("transform", self.left())

    def test_a_fused_function_is_a_node_of_a_full_graph(self):
        smooth = morpho_fft.fuse(lambda x, width: x / (width + morpho_fft.index(x, -1)))

        def program(x, window):
            spectra = morpho_fft.stft(x.sin(), 16, window=window)
            return (morpho_fft.istft(smooth(spectra.conj(), 0.7), 16, window=window).cos(),)

        window = torch.hann_window(16, dtype=torch.float64, device=DEVICE).requires_grad_()
        for each in backend, "inductor":
            torch.compiler.reset()
            compiled = torch.compile(program, backend=each, fullgraph=True)
            for length in 64, 80:
                inputs = [noise(3, length).requires_grad_(), window]
                torch.testing.assert_close(outcome(compiled, inputs), outcome(program, inputs))

    def test_a_full_graph_sees_what_a_fused_function_reads(self):
        settings = {"gain": 2.0}
        scaled = morpho_fft.fuse(lambda x: morpho_fft.fft(x) * settings["gain"])

        def program(x, gain=None):
            if gain is not None:
                settings["gain"] = gain
            return scaled(x)

        x, compiled = noise(2, 8), torch.compile(program, backend=backend, fullgraph=True)
        for gain in 2.0, 3.0:
            settings["gain"] = gain
            torch.testing.assert_close(compiled(x), fft.fft(x) * gain)
        torch.testing.assert_close(compiled(x, 5.0), fft.fft(x) * 5)

    def test_a_full_graph_has_the_parameters_of_a_fused_method(self):
        class Layer(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.gain = torch.nn.Parameter(noise(9))

            @morpho_fft.fuse
            def forward(self, x):
                return morpho_fft.irfft(morpho_fft.rfft(x) * morpho_fft.exp(self.gain))

        layer, x = Layer(), noise(4, 16)
        for each in "inductor", backend:
            torch.compiler.reset()
            compiled = torch.compile(layer, backend=each, fullgraph=True)
            gradients = [
                torch.autograd.grad(f(x).sin().sum(), layer.gain) for f in (compiled, layer)
            ]
            torch.testing.assert_close(*gradients)
        self.assertEqual(set(self.left()), {"morpho_region", "getitem"})

    def test_a_fused_function_runs_between_two_graphs(self):
        window = torch.hann_window(16, dtype=torch.float64, device=DEVICE)
        smooth = morpho_fft.fuse(lambda x: x / (1 + morpho_fft.index(x, -1)))

        def program(x):
            spectra = morpho_fft.stft(x.sin(), 16, window=window)
            return (morpho_fft.istft(smooth(spectra), 16, window=window).cos(),)

        compiled = torch.compile(program, backend=backend)
        for length in 64, 80:
            inputs = [noise(3, length).requires_grad_()]
            torch.testing.assert_close(outcome(compiled, inputs), outcome(program, inputs))

    def test_what_morpho_cannot_take_still_runs(self):
        programs = [
            lambda x: torch.vmap(fft.fft)(x),
            lambda x: fft.fft(x).t_() * 2,
            lambda x: fft.fft(x)[:, 2:].as_strided((2, 2), (1, 3), 0),
            lambda x: fft.fft(x)[:0] * 2,
        ]
        for program in programs:
            x = noise(4, 8)
            torch.testing.assert_close(torch.compile(program, backend=backend)(x), program(x))

    def test_inductors_modes(self):
        # The spy would keep tensors of a captured graph's pool.
        self.doCleanups()
        compiled = torch.compile(filtered, backend=backend, mode="reduce-overhead")
        with torch.no_grad():
            for _ in range(4):
                x, h = noise(3, 16), noise(16)
                torch.testing.assert_close(compiled(x, h), filtered(x, h))
        self.assertEqual(counters["inductor"]["cudagraph_skips"] > 0, DEVICE == "cpu")

    def test_inductors_cache_tells_regions_apart(self):
        x, h = noise(3, 12), noise(12)
        self.enterContext(torch._inductor.config.patch(fx_graph_cache=True))
        for shift in 1, 2, 1:
            torch.compiler.reset()
            counters.clear()
            self.check(defined([f"v2 = fft.fft(v0).roll({shift}, -1) * v1"], ["v2"]), x, h)
        self.assertEqual(counters["inductor"]["fxgraph_cache_hit"], 1)

    def test_distributed_data_parallel(self):
        class Model(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = torch.nn.ModuleList([torch.nn.Linear(512, 512) for _ in range(3)])

            def forward(self, x):
                for layer in self.layers:
                    (x,) = filtered(layer(x), layer.bias)
                return x

        store = torch.distributed.FileStore(f"{self.enterContext(tempfile.TemporaryDirectory())}/s")
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        self.addCleanup(torch.distributed.destroy_process_group)
        model, x = Model().to(DEVICE, torch.float64), noise(2, 512)
        expected = torch.autograd.grad(model(x).square().sum(), list(model.parameters()))
        shared = torch.nn.parallel.DistributedDataParallel(model, bucket_cap_mb=1)
        torch.compile(shared, backend=backend)(x).square().sum().backward()
        torch.testing.assert_close([each.grad for each in model.parameters()], list(expected))
        self.assertGreater(self.spy.call_count, 1)
        self.assertNotIn("transform", self.left())

    def test_the_log_says_what_was_left_and_why(self):
        program = (
            "import torch, morpho_fft.torch as m\n"
            "f = lambda x: torch.fft.fft(x.cumsum(0)).abs()\n"
            f"torch.compile(f, backend=m.backend)(torch.ones(4, device={DEVICE!r}))"
        )
        environment = os.environ | {"MORPHO_LOG": "regions"}
        log = subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, check=True
        ).stderr.decode()
        self.assertRegex(log, "left cumsum: .* has no 'cumsum'")
        self.assertIn("took fft_fft, abs_1; passes: 1", log)


if __name__ == "__main__":
    unittest.main()
