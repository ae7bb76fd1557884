# What the tests of the Python package need besides, with the newest PyTorch that they are run on.
# Only `./dev environment torch` creates it.
name: morpho-torch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch=2.13.0=cpu_generic*
  - scipy
