#!/usr/bin/env bash
# Installs morpho_fft in clean environments outside the checkout, from its wheel and from a git URL,
# and runs the tests that need PyTorch or JAX, on their CPU arrays in the simulator.
set -euxo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python=$("$root/dev" environment torch)/bin/python
export PYTHONDONTWRITEBYTECODE=1

# usage: install_and_run NAME REQUIREMENT
install_and_run() {
  "$python" -m venv --system-site-packages --without-pip "$1"
  "$1/bin/python" -m pip install --no-index "$2"
  MORPHO_DEVICE=sim "$1/bin/python" -c 'import morpho_fft; assert abs(morpho_fft.rfft([1, 2, 3])[0] - 6) < 1e-12'
  "$1/bin/morpho" --version
}

install_and_run from_wheel "$work/$("$root/dev" wheel .)"

# A repository of the files as they are now, whether or not they are committed.
mkdir repository
git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -T - -c | tar -C repository -x
git -C repository init --quiet
git -C repository add --all
git -C repository -c user.name=test -c user.email= commit --quiet --message test
install_and_run from_git "git+file://$work/repository"

# With no GPU and no MORPHO_DEVICE, there is one warning.
CUDA_VISIBLE_DEVICES='' HIP_VISIBLE_DEVICES=-1 from_wheel/bin/python -W always -c \
  'import morpho_fft; morpho_fft.fft([1, 2]); morpho_fft.dct([1, 2])' 2>warnings.txt
[[ $(grep -c 'found no GPU' warnings.txt) == 1 ]]

export MORPHO_DEVICE=sim PROBLEMS=9
for name in scipy extras nufft torch enable fuse meaning functions fused_torch backend manual; do
  ARRAYS=torch from_wheel/bin/python "$root/api/python/tests/${name}_test.py"
done
from_wheel/bin/python -c 'import torch; assert torch.compile(torch.fft.rfft, backend="morpho")(torch.ones(4))[0] == 4'

# usage: test_in ENVIRONMENT ARRAYS TEST...
test_in() {
  # An older Inductor finds its headers by this.
  CONDA_PREFIX=$("$root/dev" environment "$1")
  export CONDA_PREFIX
  python=$CONDA_PREFIX/bin/python install_and_run "$1" "$work"/*.whl
  for name in "${@:3}"; do ARRAYS=$2 "$1/bin/python" "$root/api/python/tests/${name}_test.py"; done
}
PROGRAMS=20 test_in least-torch torch torch enable meaning backend
test_in jax jax jax fuse nufft manual
