# For the manual's example. Only `./dev environment julia` creates it.
name: morpho-julia
channels:
  - conda-forge
  - nodefaults
dependencies:
  - julia=1.12.5
