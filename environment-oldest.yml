# The oldest system that a package serves. Only `./dev environment oldest` creates it.
name: morpho-oldest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sysroot_linux-64=2.28
  - libgcc-ng=8.5
  - libstdcxx-ng=8.5
