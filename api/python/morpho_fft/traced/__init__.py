"""The arrays that a fused function sees, and all that it can do to them.

An array is a node of a graph, or a view of another (`views`). What computes (`elementwise`,
`functions`, `reductions`, `indexing`, `contraction`) knows no framework's names. Those are NumPy's
in `array` and `numpy_functions`, and PyTorch's in `tensor` and `torch_functions`.
"""
