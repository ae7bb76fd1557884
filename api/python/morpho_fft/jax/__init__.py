"""JAX's programs on Morpho, through XLA's foreign function interface.

`equations` says a jaxpr's equations in a graph, `rewriting` puts regions of those in their place,
and `primitives` differentiates, batches and lowers a region. `graphs` has XLA call a graph, and
`operators` serves Morpho's own functions with that.
"""

import jax

if jax.__version_info__ < (0, 9):
    raise ImportError(f"morpho_fft.jax needs JAX 0.9 or later, but this is {jax.__version__}")

from morpho_fft.jax.primitives import enable, fuse

__all__ = ["enable", "fuse"]
