# The newest Clang, as the newest hipRTC holds it. Only `./dev environment clang` creates it.
name: morpho-clang
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-23=23.1.3
