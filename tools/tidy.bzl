"""Runs clang-tidy on modules, which it reads as if they were headers.

Given compiled interfaces, clang-tidy walks every imported module's own copy of the standard
library, and takes ten times as long.
"""

# Keeps every line where it is.
_TO_HEADER = [
    "s/^module;$//",
    "s/^export module .*/#pragma once/",
    's/^(module|import|export import) ([a-z_.]+);/#include "\\2.module.h"/',
    "s/^export //",
]

def flatten(context, source, name):
    """Returns `source` with includes for its imports, as the file `name`."""
    flat = context.actions.declare_file("_flat/" + name)
    context.actions.run_shell(
        command = 'sed -E "$1" "$2" >"$3"',
        arguments = [";".join(_TO_HEADER), source.path, flat.path],
        inputs = [source],
        outputs = [flat],
        mnemonic = "FlattenModule",
    )
    return flat

def _include_flag(header):
    return "-iquote" + header.dirname

def tidy(context, toolchain, flags, headers, flat, flat_imports):
    """Returns a file whose making checks `flat`, and the interface of its own module.

    Args:
      context: The rule's context, which is a `cc_module`'s.
      toolchain: The C++ toolchain, beside whose compiler clang-tidy is.
      flags: The compiler's flags.
      headers: A depset of the headers that `flat` can include.
      flat: A source from `flatten`.
      flat_imports: A depset of the interfaces that it imports, from `flatten`.

    Returns:
      The file, which holds clang-tidy's output.
    """
    tidied = context.actions.declare_file(flat.basename + ".tidy", sibling = flat)
    configuration = context.file._tidy_configuration
    precompiled = context.file._precompiled_for_tidy
    arguments = context.actions.args().add_all([
        toolchain.compiler_executable,
        tidied,
        flat,
        "--config-file=" + configuration.path,
        "--header-filter=/{}.module.h$|(^|/)(morpho|command|gpu|tools)/[a-z_]+[.]h$".format(context.attr.module),
        "--",
        "-xc++",
        "-Wno-pragma-once-outside-header",
        "-include-pch",
        precompiled,
    ])
    arguments.add_all(flags).add_all(flat_imports, map_each = _include_flag, uniquify = True)
    context.actions.run_shell(
        command = '"$(dirname "$1")/clang-tidy" --quiet "${@:3}" >"$2" 2>&1 || { cat "$2"; exit 1; }',
        arguments = [arguments],
        inputs = depset([flat, configuration, precompiled], transitive = [headers, flat_imports, toolchain.all_files]),
        outputs = [tidied],
        mnemonic = "ClangTidy",
        progress_message = "Linting " + flat.short_path,
    )
    return tidied
