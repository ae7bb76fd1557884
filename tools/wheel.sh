#!/usr/bin/env bash
# usage: wheel.sh ENVIRONMENT DIRECTORY FILE...
# Writes the wheel of morpho_fft into DIRECTORY, from the built extension, library and command, and
# prints its name. `./dev wheel` calls it.
set -euo pipefail

environment=$1
root=$(dirname "$(dirname "$(readlink -f "$0")")")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$2"

"$root/tools/package.sh" "$environment" "$stage/package" "${@:3}"
version=$("$stage/package/bin/morpho" --version | cut -d ' ' -f 2)
module=$stage/wheel/morpho_fft
information=$stage/wheel/morpho_fft-$version.dist-info
mkdir -p "$module" "$information/licenses"
(cd "$root/api/python/morpho_fft" && cp --parents py.typed ./*.py ./*.pyi ./*/*.py "$module")
(cd "$stage/package" && cp --parents bin/morpho lib/libmorpho.so.0 lib/morpho/*.so.* "$module")
cp "$stage/package/lib/_native.abi3.so" "$module"
"$environment/bin/patchelf" --set-rpath "\$ORIGIN/lib/morpho" "$module/_native.abi3.so"

cp "$root"/{LICENSE,NOTICES} "$information/licenses"
cat >"$information/METADATA" <<END
Metadata-Version: 2.4
Name: morpho-fft
Version: $version
Summary: SciPy's and PyTorch's FFTs on AMD GPUs
License-Expression: MIT AND Apache-2.0 AND BSD-3-Clause
License-File: LICENSE
License-File: NOTICES
Requires-Python: >=3.12
Requires-Dist: numpy>=1.26
Keywords: FFT,NUFFT,GPU,AMD,ROCm,PyTorch,JAX
Classifier: Environment :: GPU
Classifier: Operating System :: POSIX :: Linux
Classifier: Topic :: Scientific/Engineering
Description-Content-Type: text/markdown

END
# An index could not follow links to the other pages.
sed -E 's/!?\[([^]]*)\]\([^)]*\)/\1/g' "$root/docs/python.md" >>"$information/METADATA"
cat >"$information/WHEEL" <<END
Wheel-Version: 1.0
Generator: morpho
Root-Is-Purelib: false
Tag: cp312-abi3-manylinux_2_28_x86_64
END
printf '[console_scripts]\nmorpho = morpho_fft.__main__:main\n[torch_dynamo_backends]\nmorpho = morpho_fft.torch:backend\n' >"$information/entry_points.txt"

"$environment/bin/python" -I -m wheel pack --dest-dir "$stage" "$stage/wheel" >/dev/null
cp "$stage"/*.whl "$2"
basename "$stage"/*.whl
