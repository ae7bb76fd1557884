# For the tests of the Python package on JAX's arrays. Only `./dev environment jax` creates it.
name: morpho-jax
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - jax=0.10
  - jaxlib=0.10.*=cpu*
  - scipy
