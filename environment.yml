# The pinned toolchain and libraries. `./dev` creates this environment on first use.
name: morpho
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7.7.1
  - buildifier=8.5.1
  - clangxx=21.1.8
  # From 22 on, clang-tidy skips system headers, which makes it four times as quick.
  - clang-tools=22.1.0
  # For the built-in headers that this clang-tidy reads.
  - clang-22=22.1.0
  - compiler-rt=21.1.8
  - lld=21.1.8
  - patchelf=0.19.2
  - ruff=0.16.9
  # These three are old, so that a package loads on RHEL 8 and SLES 15; see docs/architecture.md.
  - sysroot_linux-64=2.28
  - libgcc-devel_linux-64=12.4
  - libstdcxx-devel_linux-64=12.4
  - libabseil=20260107.1
  - benchmark=1.9.5
  - fftw=3.3.11
  - gtest=1.18
  - hip-runtime-amd=6.3.3
  - mypy=1.20
  - nanobind=2.12
  - nlohmann_json=3.12.0
  - numpy=2.5.5
  - openmpi=5.0.11
  - scipy=1.18.1
  - wheel=0.48
