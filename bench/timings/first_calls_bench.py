"""Times first calls on a GPU with an empty cache, and how planning grows with a solver's steps.

Each figure comes from a process of its own.
"""

import concurrent.futures
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from typing import Any

import morpho_fft
import torch
from jobs import Job, check, whole_programs
from torch import Tensor, fft


def solver(steps: int) -> tuple[Callable[..., Tensor], tuple[Tensor, ...]]:
    """The energy after so many split steps, and its inputs."""

    def program(psi: Tensor, kinetic: Tensor) -> Tensor:
        for _ in range(steps):
            spectrum = fft.fft(psi * torch.exp(0.001j * psi.abs() ** 2))
            psi = fft.ifft(spectrum * torch.exp(1j * kinetic))
        return psi.real.square().sum()

    inputs = torch.randn(1024, 4096, dtype=torch.cfloat), torch.randn(4096)
    return program, tuple(x.cuda().requires_grad_() for x in inputs)


def first_call(name: str) -> float:
    """The seconds of that of a program or of the solver, with any gradients. It is then checked."""
    # These open the device, the compiler and autograd's threads.
    morpho_fft.fft(torch.ones(3, device="cuda"))
    torch.ones(3, device="cuda", requires_grad=True).square().sum().backward()
    if name == "solver":
        program, inputs = solver(50)
        job = Job(
            morpho_fft.fuse(program),
            program,
            inputs,
            lambda y: torch.autograd.grad(y, inputs),
            tolerance=1e-3,
        )
    else:
        job = whole_programs("cuda", small=False)[name]()
    torch.cuda.synchronize()
    start = time.perf_counter()
    job.finish(job.fused(*job.arguments))
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    check(job)
    return seconds


def planning(steps: int) -> float:
    """The seconds until the solver and its gradient are ready to run."""
    # What a process pays once would flatter the ratio.
    x = torch.ones(3, device="cuda", requires_grad=True)
    morpho_fft.fuse(lambda x: fft.rfft(x).real.sum())(x)
    program, inputs = solver(steps)
    start = time.perf_counter()
    morpho_fft.fuse(program).passes(*inputs)
    return time.perf_counter() - start


def afresh(measure: Callable[[Any], float], *arguments: Any) -> list[float]:
    """For each argument, in a new process. They share a cache, which begins empty."""
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MORPHO_CACHE_DIR"] = folder
        with concurrent.futures.ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
            return list(pool.map(measure, arguments))


def main() -> None:
    """Prints a line for each."""
    for name in [*whole_programs("cuda", small=False), "solver"]:
        print(f"{name}: the first call takes {afresh(first_call, name)[0]:.2f} s")
    # The first of each size compiles its kernels.
    times = afresh(planning, *[20, 200] * 3)
    few, many = min(times[2::2]), min(times[3::2])
    print(f"Planning takes {few:.2f} s for 20 steps, and {many / few:.1f} times as long for 200.")


if __name__ == "__main__":
    main()
