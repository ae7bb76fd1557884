# The least PyTorch that morpho_fft.torch serves. Only `./dev environment least-torch` creates it.
name: morpho-least-torch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch=2.6.0=cpu_generic*
  - scipy
