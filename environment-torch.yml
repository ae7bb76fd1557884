# What the tests of the Python package need besides. Only `./dev environment torch` creates it.
name: morpho-torch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch=2.*=cpu_generic*
  - scipy
