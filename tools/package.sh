#!/usr/bin/env bash
# usage: package.sh ENVIRONMENT DIRECTORY FILE...
# Installs built programs and libraries, stripped, with the headers, the files for pkg-config and
# CMake, and the libraries of the environment that they need. `./dev package` calls it.
set -euo pipefail

environment=$1
directory=$2
root=$(dirname "$(dirname "$(readlink -f "$0")")")
# Abseil's headers and libraries are kept off the usual paths, where they would hide a user's own.
mkdir -p "$directory"/{bin,lib/morpho,include/morpho/abseil}
declare -A installed

# Installs the file $1 as $2, which finds its libraries in $3.
install_file() {
  local target=$directory/$2 needed
  [[ -z ${installed[$target]:-} ]] || return 0
  installed[$target]=1
  install -m 755 "$1" "$target"
  "$environment/bin/strip" --strip-unneeded "$target"
  "$environment/bin/python" -I "$root/tools/older_symbols.py" "$target"
  "$environment/bin/patchelf" --set-rpath "$3" "$target"
  # The program that compiles in a child process lies within, with a search path of its own.
  "$environment/bin/python" -I -c 'import os, pathlib, sys
file, path = pathlib.Path(sys.argv[1]), os.fsencode(sys.argv[2])
file.write_bytes(file.read_bytes().replace(path, b"/dev/null".ljust(len(path), bytes(1))))' \
    "$target" "$environment/bin/../lib"
  for needed in $("$environment/bin/patchelf" --print-needed "$target"); do
    case $needed in
      # The C++ runtime must be the system's, which the process may have loaded already.
      libstdc++* | libgcc_s*) ;;
      # MPI is the one that the process has loaded, whatever its name.
      libmpi*) [[ $2 == bin/* ]] || "$environment/bin/patchelf" --remove-needed "$needed" "$target" ;;
      *) [[ ! -e $environment/lib/$needed ]] || install_file "$environment/lib/$needed" "lib/morpho/$needed" "\$ORIGIN" ;;
    esac
  done
}

for file in "${@:3}"; do
  name=$(basename "$file")
  if [[ $name == *.so* ]]; then
    install_file "$file" "lib/$name" "\$ORIGIN:\$ORIGIN/morpho"
    [[ $name == *.so ]] || ln -sf "$name" "$directory/lib/${name%.so.*}.so"
  else
    install_file "$file" "bin/$name" "\$ORIGIN/../lib:\$ORIGIN/../lib/morpho"
  fi
done

cp -R "$root"/api/include/. "$root"/api/*/include/. "$directory/include"
cp -R "$root"/api/package/. "$directory/lib"
version=$(sed -n 's/^    version = "\(.*\)",/\1/p' "$root/MODULE.bazel")
sed -i "s/@VERSION@/$version/" "$directory"/lib/{pkgconfig/morpho*.pc,cmake/morpho/morpho-config-version.cmake}
install -D -m 644 -t "$directory/share/doc/morpho" "$root"/{LICENSE,NOTICES,CHANGELOG.md}

# The C++ API speaks absl::Status, so its users compile and link against this abseil. The linker
# reads the list of its libraries as if it were one.
cp -R "$environment/include/absl" "$directory/include/morpho/abseil"
(cd "$directory/lib/morpho" && echo "INPUT(AS_NEEDED($(echo libabsl_*.so.*)))" >libmorpho_abseil.so)
