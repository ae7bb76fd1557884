#!/usr/bin/env bash
# usage: package.sh ENVIRONMENT DIRECTORY FILE...
# Installs built programs and libraries, stripped, with the headers and with the
# libraries of the environment that they need. `./dev package` calls it.
set -euo pipefail

environment=$1
directory=$2
root=$(dirname "$(dirname "$(readlink -f "$0")")")
mkdir -p "$directory"/{bin,lib,include}
declare -A installed

install_file() {
  local target=$directory/$2/${3:-$(basename "$1")} needed
  [[ -z ${installed[$target]:-} ]] || return 0
  installed[$target]=1
  install -m 755 "$1" "$target"
  "$environment/bin/strip" --strip-unneeded "$target"
  # shellcheck disable=SC2016
  "$environment/bin/patchelf" --set-rpath '$ORIGIN/../lib' "$target"
  for needed in $("$environment/bin/patchelf" --print-needed "$target"); do
    # The C++ runtime must be the system's, which the process may have loaded already.
    [[ $needed == libstdc++* || $needed == libgcc_s* || ! -e $environment/lib/$needed ]] ||
      install_file "$environment/lib/$needed" lib "$needed"
  done
}

for file in "${@:3}"; do
  if [[ $file == *.so* ]]; then install_file "$file" lib; else install_file "$file" bin; fi
done

# The C++ API speaks absl::Status, so its users compile and link against this abseil.
cp -R "$root/api/include/." "$environment/include/absl" "$directory/include"
for library in "$directory"/lib/libabsl_*.so.*; do
  ln -sf "$(basename "$library")" "${library%.so.*}.so"
done
