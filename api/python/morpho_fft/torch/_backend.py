"""The back end of torch.compile: Dynamo's graph with regions for Morpho, and the rest for Inductor.

It works before AOTAutograd, where the functions are still those that a traced tensor has. So what a
fused function can say is what a region can, and a region's gradient is Morpho's own.
"""

import importlib
from collections.abc import Sequence
from typing import Any

import torch


def backend(
    graph: torch.fx.GraphModule,
    inputs: Sequence[Any],
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """What `torch.compile(model, backend="morpho")` calls. It takes Inductor's modes and options.

    >>> smooth = lambda x: torch.fft.irfft(torch.fft.rfft(x)[:1], n=4)
    >>> torch.compile(smooth, backend=backend)(torch.tensor([4.0, 0, 0, 0]))
    tensor([1., 1., 1., 1.])
    """
    # These take seconds to import, which programs that compile nothing should not pay.
    rewriting = importlib.import_module("morpho_fft.compiler.rewriting")
    inductor = importlib.import_module("torch._inductor")
    settings = inductor.list_mode_options(mode or "default") | (options or {})
    rewriting.take_regions(graph)
    return importlib.import_module("torch._inductor.compile_fx").compile_fx(
        graph, inputs, config_patches=settings
    )
