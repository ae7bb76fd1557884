#!/usr/bin/env bash
# Builds and runs programs with the system's gcc, outside the checkout, against a package that has
# been moved. It needs gcc, g++, cmake, pkg-config, and Debian's libabsl-dev and libamdhip64-dev.
set -euxo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$root/dev" package made
mv made moved
cp -R "$root/docs/examples" "$root"/test/outside/{own_abseil.cc,failing_calls.c} .
export MORPHO_DEVICE=sim PKG_CONFIG_PATH=$work/moved/lib/pkgconfig

if grep --recursive --files-with-matches -e "$root" -e "$("$root/dev" environment)" -e "$work" moved; then exit 1; fi
exports_only() {
  if nm --dynamic --defined-only --demangle --format=just-symbols "moved/lib/$1" | grep -v -E "^($2)"; then exit 1; fi
}
exports_only libmorpho.so 'morpho_[a-z_]+$|morpho::[A-Z]'
exports_only librocfft.so rocfft_
exports_only libhipfft.so hipfft
[[ $(moved/bin/morpho --version) == "morpho $(pkg-config --modversion morpho)" ]]

# usage: build_and_run 'PACKAGES' COMPILER ARGUMENTS
build_and_run() {
  # shellcheck disable=SC2046,SC2086
  "${@:2}" -o program $(pkg-config --cflags --libs $1)
  ./program
}
strict=(-std=c99 -Wall -Wextra -Werror)
build_and_run morpho-c gcc "${strict[@]}" -pedantic examples/c_api.c
build_and_run 'rocfft hipfft' gcc "${strict[@]}" -pedantic examples/drop_in.c
build_and_run 'rocfft hipfft' gcc "${strict[@]}" -D__HIP_PLATFORM_AMD__ examples/drop_in.c
build_and_run morpho g++ -std=c++20 examples/first_transform.cc
build_and_run 'morpho-c absl_status' g++ -std=c++17 own_abseil.cc

cmake -S examples -B build -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++
cmake --build build
for example in first_transform round_trip fused rings cookbook sense phase_correlation c_api drop_in; do "build/$example"; done

# The system's libstdc++ is older than the toolchain's, and starts its streams only when asked.
ldd moved/bin/morpho | grep 'libstdc++.* /\(usr/\)\?lib'
for library in moved/lib/lib*.so.0; do nm --dynamic --demangle "$library" | grep 'ios_base::Init::Init'; done
MORPHO_LOG=trace,unknown ROCFFT_LAYER=1 build_and_run 'morpho-c rocfft hipfft' gcc "${strict[@]}" failing_calls.c
# Of the toolchain's libraries, the package is shown only hipRTC.
environment=$("$root/dev" environment)
mkdir -p rocm/lib
echo | gcc -shared -xc - -xnone -o rocm/lib/libhiprtc.so.7 -Wl,--no-as-needed,-rpath,"$environment/lib" "$environment/lib/libhiprtc.so.6"
ROCM_PATH=$work/rocm "$environment/bin/python" "$root/api/command/command_test.py" moved/bin/morpho

# Each release's symbols and flags are still there, and its examples run: those in C as they were
# built against its headers, and those in C++ compiled again.
for release in "$root"/test/released/*/; do
  while read -r library symbol; do
    nm --dynamic --defined-only --format=just-symbols "moved/lib/$library" | grep -x -F "$symbol" >/dev/null
  done <"$release/symbols.txt"
  moved/bin/morpho --help | awk '/^morpho /{print verb = $2} /^ +--/{print verb, $1}' >flags.txt
  if grep -v -x -F -f flags.txt "$release/flags.txt"; then exit 1; fi
  old=$(mktemp -d -p "$work")
  tar -C "$old" -xf "$release/sources.tar.gz"
  for example in "$old"/docs/examples/*.c; do
    build_and_run 'morpho-c rocfft hipfft' gcc -I"$old"/api/{,rocfft/,hipfft/}include "$example"
  done
  for example in first_transform fused; do build_and_run morpho g++ -std=c++20 "$old/docs/examples/$example.cc"; done
done
