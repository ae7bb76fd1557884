"""A header with an FFT for your own kernels, made at build time."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def _emit_impl(context):
    context.actions.run_shell(
        outputs = [context.outputs.out],
        tools = [context.executable._morpho],
        command = '"$1" emit "${@:3}" >"$2"',
        arguments = [context.executable._morpho.path, context.outputs.out.path] + context.attr.flags,
        mnemonic = "MorphoEmit",
    )

_emit = rule(
    _emit_impl,
    attrs = {
        "flags": attr.string_list(),
        "out": attr.output(mandatory = True),
        # As a tool, all of Morpho would be built a second time.
        "_morpho": attr.label(default = "//api/command:morpho", executable = True, cfg = "target"),
    },
)

def morpho_header(name, lengths, target, struct_name = "Fft", flags = [], **attributes):
    """A `cc_library` of NAME.h, which `morpho emit` prints.

    Args:
      name: Of the library.
      lengths: Slowest first, as in [64, 64].
      target: As in "gfx942".
      struct_name: What the header defines.
      flags: Others of `morpho emit`, as in ["--kind=r2c", "--natural"].
      **attributes: For `cc_library`.
    """
    _emit(
        name = name + "_text",
        out = name + ".h",
        flags = [
            "--lengths=" + "x".join([str(length) for length in lengths]),
            "--target=" + target,
            "--name=" + struct_name,
        ] + flags,
    )
    cc_library(name = name, hdrs = [name + ".h"], **attributes)
