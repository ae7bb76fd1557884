#!/usr/bin/env bash
# Builds and runs programs with the system's gcc, outside the checkout, against a package that has
# been moved. It needs the Debian packages that .ci/run installs.
set -euxo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$root/dev" package made
mv made moved
cp -R "$root/docs/examples" "$root"/test/outside/{*.c,*.cc,*.f90,*_way} .
export MORPHO_DEVICE=sim PKG_CONFIG_PATH=$work/moved/lib/pkgconfig

if grep --recursive --files-with-matches -e "$root" -e "$("$root/dev" environment)" -e "$work" moved; then exit 1; fi
exports_only() {
  if nm --dynamic --defined-only --demangle --format=just-symbols "moved/lib/$1" | grep -v -E "^($2)"; then exit 1; fi
}
exports_only libmorpho.so 'morpho_[a-z_]+$|morpho::[A-Z]'
exports_only librocfft.so rocfft_
exports_only libhipfft.so hipfft
exports_only libhipfftw.so 'fftwf?_|[ds]fftw_'
[[ $(moved/bin/morpho --version) == "morpho $(pkg-config --modversion morpho)" ]]
for work_of_others in Abseil nanobind Benchmark JSON; do grep -q "$work_of_others" moved/share/doc/morpho/NOTICES; done
"$("$root/dev" environment)/bin/python" -m zipfile -l moved/*.whl | grep licenses/NOTICES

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
for project in *_way; do
  cmake -S "$project" -B "$project/build" -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++
  cmake --build "$project/build"
  "$project/build/program"
done
for program in examples/columns.f90 fortran_types.f90; do
  build_and_run morpho-c gfortran -std=f2008 -Wall -Werror -fcheck=all moved/include/morpho.f90 "$program"
done
"$("$root/dev" environment julia)/bin/julia" examples/transform.jl moved/lib/libmorpho.so.0
gcc "${strict[@]}" -pedantic -fsyntax-only -Imoved/include -include complex.h -xc moved/include/hipfft/hipfftw.h
g++ -std=c++20 -DWITH_HIPFFTW "$root/test/fftw/program.cc" $(pkg-config --cflags --libs hipfftw morpho-c)

# The example that calls an emitted header compiles. Debian's hipcc is too old for gfx942.
environment=$("$root/dev" environment)
cmake --build build --target fft_text
"$environment/bin/clang++" -xhip --offload-arch=gfx942 -nogpulib -fsyntax-only -Wall -Wextra -Werror \
  --rocm-path=/usr -idirafter /usr/include -Ibuild/fft_header examples/low_pass.hip
moved/bin/morpho emit --lengths 1024 --target gfx1030 >fft.h
hipcc --offload-arch=gfx1030 -std=c++17 -Wall -Werror -I. examples/low_pass.hip

# One package serves both MPIs, even where the loader could find the other.
flags=(ranks.c $(pkg-config --cflags --libs morpho-c hipfft) -lm "${strict[@]}")
mpicc.mpich -o with_mpich "${flags[@]}"
gcc -o with_open_mpi "${flags[@]}" -isystem "$environment/include" "$environment/lib/libmpi.so" -Wl,-rpath,"$environment/lib"
mkdir open_mpi && ln -s "$environment"/lib/libmpi.so* open_mpi
for ranks in 2 3 4; do
  export MORPHO_MPI_DEVICE_MEMORY=$((ranks % 2))
  LD_LIBRARY_PATH=$work/open_mpi UCX_TLS=self,sm mpirun.mpich -launcher fork -n "$ranks" ./with_mpich
  "$environment/bin/mpirun" --allow-run-as-root --oversubscribe --mca btl self,sm --mca pml ob1 -n "$ranks" ./with_open_mpi
done
# Some builds of Open MPI have another name, and then a second MPI must not be loaded.
mkdir renamed && cp -L "$environment/lib/libmpi.so" renamed/libmpi.so.80
"$environment/bin/patchelf" --set-soname libmpi.so.80 --set-rpath "$environment/lib" renamed/libmpi.so.80
gcc -o with_renamed "${flags[@]}" -isystem "$environment/include" renamed/libmpi.so.80 -Wl,-rpath,"$work/renamed"
"$environment/bin/mpirun" --allow-run-as-root --oversubscribe --mca btl self,sm --mca pml ob1 -n 2 ./with_renamed

# All of FFTW's documented interface links, and its legacy Fortran calls give what FFTW's do.
symbols_of() { nm --dynamic --defined-only --format=just-symbols "$@" | sort -u; }
documented=$(grep -o -E 'X\(\w+\)' "$environment/include/fftw3.h" | tr -d 'X()' | paste -s -d '|')
symbols_of "$environment"/lib/libfftw3{,f}{,_threads}.so | grep -E "^([ds]fftw_.*|fftwf?_($documented))$" >fftw.txt
[[ -s fftw.txt && -z $(symbols_of moved/lib/libhipfftw.so | comm -13 - fftw.txt) ]]
gfortran -w -fallow-argument-mismatch -o with_fftw legacy_fftw.f90 "$environment"/lib/libfftw3{,f,_threads}.so -Wl,-rpath,"$environment/lib"
build_and_run hipfftw gfortran -w -fallow-argument-mismatch legacy_fftw.f90 | diff - <(./with_fftw)

# A program that opens rocFFT by its path in a ROCm of links gets Morpho's.
mkdir -p links/lib && cp -as "$work"/moved/lib/{*.so*,morpho} links/lib
"$environment/bin/python" -c 'import ctypes; assert ctypes.CDLL("links/lib/librocfft.so").rocfft_setup() == 0'

# Nothing, in the wheel either, needs more than glibc 2.28 and GCC 8 have; and with only those it runs.
"$environment/bin/python" -m zipfile -e moved/*.whl wheel
for file in $(find moved wheel -type f -exec grep -l -m1 '^.ELF' {} +); do readelf --version-info --wide "$file"; done |
  grep -o -E 'Name: (GLIBC|GLIBCXX|CXXABI|GCC)_[0-9.]+' | sort -u >versions.txt
for newest in GLIBC_2.28 GLIBCXX_3.4.25 CXXABI_1.3.11 GCC_7.0.0; do
  [[ $({ grep -o "${newest%_*}_.*" versions.txt; echo "$newest"; } | sort -V | tail -n 1) == "$newest" ]]
done
oldest=$("$root/dev" environment oldest)
system=$oldest/x86_64-conda-linux-gnu/sysroot/lib64
on_oldest() { LD_BIND_NOW=1 "$system/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$system:$oldest/lib" "$@"; }
on_oldest --list moved/bin/morpho >loaded.txt
if grep -F '=> ' loaded.txt | grep -v -F -e "$oldest" -e moved/; then exit 1; fi
on_oldest moved/bin/morpho check --quick
for library in moved/lib/lib{morpho,rocfft,hipfft,hipfftw}.so.0; do
  [[ $(LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 on_oldest "$library" 2>&1) != *@(undefined|not found)* ]]
done

# The system's libstdc++ is older than the toolchain's, and starts its streams only when asked.
ldd moved/bin/morpho | grep 'libstdc++.* /\(usr/\)\?lib'
for library in moved/lib/lib*.so.0; do nm --dynamic --demangle "$library" | grep 'ios_base::Init::Init'; done
MORPHO_LOG=trace,unknown ROCFFT_LAYER=1 build_and_run 'morpho-c rocfft hipfft' gcc "${strict[@]}" failing_calls.c
# Of the toolchain's libraries, the package is shown only hipRTC.
mkdir -p rocm/lib
echo | gcc -shared -xc - -xnone -o rocm/lib/libhiprtc.so.7 -Wl,--no-as-needed,-rpath,"$environment/lib" "$environment/lib/libhiprtc.so.6"
ROCM_PATH=$work/rocm "$environment/bin/python" "$root/api/command/command_test.py" moved/bin/morpho

# Each release's symbols and flags are still there, and its examples run: those in C as they were
# built against its headers, and all as its CMake file builds them.
for release in "$root"/test/released/*/; do
  while read -r library symbol; do
    nm --dynamic --defined-only --format=just-symbols "moved/lib/$library" | grep -x -F "$symbol" >/dev/null
  done <"$release/symbols.txt"
  moved/bin/morpho --help | awk '/^morpho /{print verb = $2} /^ +--/{print verb, $1}' >flags.txt
  if grep -v -x -F -f flags.txt "$release/flags.txt"; then exit 1; fi
  old=$(mktemp -d -p "$work")
  tar -C "$old" -xf "$release/sources.tar.gz"
  for example in "$old"/docs/examples/*.c; do
    build_and_run 'morpho-c rocfft hipfft' gcc -I"$old"/api/{,rocfft/,hipfft/}include "$example" -lm
  done
  cmake -S "$old/docs/examples" -B "$old/build" -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++
  cmake --build "$old/build" --parallel 2
  for example in $(find "$old/build" -maxdepth 1 -type f -executable); do "$example"; done
done
