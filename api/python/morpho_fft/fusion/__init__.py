"""From a function of arrays to a graph that means the same.

A call runs the function on stand-ins for its arrays (`morpho_fft.traced`) and for its floats (`numbers`),
which record a graph (`trace`) in the types that the caller's framework would give (`types`). The
result is kept for as long as all else that the function read is as it was (`state`).
"""
