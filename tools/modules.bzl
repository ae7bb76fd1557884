"""Rules for C++20 named modules, which Bazel's own C++ rules cannot build with this toolchain."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":tidy.bzl", "flatten", "tidy")

_ModulesInfo = provider(
    "The compiled interfaces that an importer of a target needs.",
    fields = {
        "flat": "The same as headers, for clang-tidy.",
        "interfaces": "A depset of files, each named after its module.",
    },
)

_FLAGS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    # Designated initializers leave out the fields whose defaults are right.
    "-Wno-missing-designated-field-initializers",
    # These two make a compiled interface or header usable from another sandbox.
    "-Xclang",
    "-fmodules-embed-all-files",
    "-Xclang",
    "-fmodule-file-home-is-cwd",
]

def _import_flag(interface):
    return "-fmodule-file={}={}".format(interface.basename.removesuffix(".pcm"), interface.path)

def _configure(context):
    toolchain = find_cc_toolchain(context)
    return toolchain, cc_common.configure_features(
        ctx = context,
        cc_toolchain = toolchain,
        requested_features = context.features,
        unsupported_features = context.disabled_features,
    )

def _toolchain_flags(context, toolchain, features, headers):
    return cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(
            feature_configuration = features,
            cc_toolchain = toolchain,
            user_compile_flags = context.fragments.cpp.copts + context.fragments.cpp.cxxopts + _FLAGS,
            include_directories = headers.includes,
            quote_include_directories = headers.quote_includes,
            system_include_directories = depset(
                transitive = [headers.system_includes, headers.external_includes],
            ),
            preprocessor_defines = headers.defines,
            use_pic = True,
        ),
    )

def _cc_precompiled_header_impl(context):
    toolchain, features = _configure(context)
    headers = context.attr.library[CcInfo].compilation_context
    compiled = context.actions.declare_file(context.label.name + ".pch")
    arguments = context.actions.args().add_all(_toolchain_flags(context, toolchain, features, headers))
    arguments.add_all(["-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates", "-xc++-header"])
    compiler = toolchain.compiler_executable
    context.actions.run(
        executable = compiler.rpartition("/")[0] + "/" + context.attr.compiler if context.attr.compiler else compiler,
        arguments = [arguments.add("-c", headers.direct_public_headers[0]).add("-o", compiled)],
        inputs = depset(context.files._compiler_check, transitive = [headers.headers, toolchain.all_files]),
        outputs = [compiled],
        mnemonic = "CppPrecompile",
    )
    return [DefaultInfo(files = depset([compiled]))]

cc_precompiled_header = rule(
    _cc_precompiled_header_impl,
    doc = "The header that every source of a `cc_module` begins with.",
    attrs = {
        "compiler": attr.string(doc = "A program beside the toolchain's compiler, to use instead."),
        "library": attr.label(providers = [CcInfo], doc = "A `cc_library` of that one header."),
        "_compiler_check": attr.label(default = "//tools:compiler_check"),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)

def _compile(context, toolchain, flags, headers, source, imports, interface = None):
    """Returns the object file of `source`, and writes its compiled `interface`."""
    inputs = depset([source, context.file._precompiled], transitive = [headers.headers, imports, toolchain.all_files])
    common = context.actions.args().add_all(flags).add("-include-pch", context.file._precompiled)
    common.add_all(imports, map_each = _import_flag)

    def run(arguments, output, inputs, mnemonic):
        context.actions.run(
            executable = toolchain.compiler_executable,
            arguments = [common, arguments.add("-o", output)],
            inputs = inputs,
            outputs = [output],
            mnemonic = mnemonic,
            progress_message = "Compiling " + source.short_path,
        )

    arguments = context.actions.args()
    if interface:
        # In one step Clang can write a reduced interface, which loses what it instantiated of the
        # precompiled header's templates, so that its importers do not link.
        run(context.actions.args().add("--precompile", source), interface, inputs, "CppModulePrecompile")
        arguments.add("-Wno-unused-command-line-argument")
        inputs = depset([interface], transitive = [inputs])
    object_file = context.actions.declare_file("_objects/{}/{}.pic.o".format(context.label.name, source.basename))
    run(arguments.add("-c", interface or source), object_file, inputs, "CppModuleCompile")
    return object_file

def _cc_module_impl(context):
    toolchain, features = _configure(context)
    everything = context.attr.deps + context.attr.implementation_deps
    root = cc_common.create_compilation_context(
        quote_includes = depset([context.label.workspace_root or "."]),
    )

    def headers_of(targets):
        return cc_common.merge_compilation_contexts(
            compilation_contexts = [root] + [target[CcInfo].compilation_context for target in targets],
        )

    def imports_of(targets, own, field = "interfaces"):
        return depset(own, transitive = [
            getattr(target[_ModulesInfo], field)
            for target in targets
            if _ModulesInfo in target
        ])

    def compile_unit(source, targets, own, interface = None):
        headers = headers_of(targets)
        flags = _toolchain_flags(context, toolchain, features, headers)
        return _compile(context, toolchain, flags, headers, source, imports_of(targets, own), interface)

    units, own, own_flat = [], [], []
    if context.file.interface:
        own = [context.actions.declare_file(context.attr.module + ".pcm")]
        units.append(compile_unit(context.file.interface, context.attr.deps, [], own[0]))
        own_flat = [flatten(context, context.file.interface, context.attr.module + ".module.h")]
    units += [compile_unit(source, everything, own) for source in context.files.srcs]

    # An interface is checked along with its implementation, if it has one.
    all_headers = headers_of(everything)
    tidied = [
        tidy(
            context,
            toolchain,
            _toolchain_flags(context, toolchain, features, all_headers),
            all_headers.headers,
            flat,
            imports_of(everything, own_flat, "flat"),
        )
        for flat in [flatten(context, source, context.label.name + "/" + source.basename) for source in context.files.srcs] or own_flat
    ]

    # Without --force_pic an optimized binary takes `objects`, and code that is PIC serves there too.
    objects = depset(units)
    linking, _ = cc_common.create_linking_context_from_compilation_outputs(
        actions = context.actions,
        name = context.label.name,
        feature_configuration = features,
        cc_toolchain = toolchain,
        compilation_outputs = cc_common.create_compilation_outputs(objects = objects, pic_objects = objects),
        linking_contexts = [target[CcInfo].linking_context for target in everything],
        alwayslink = context.attr.alwayslink,
        disallow_dynamic_library = True,
    )
    return [
        DefaultInfo(files = objects),
        CcInfo(compilation_context = headers_of(context.attr.deps), linking_context = linking),
        _ModulesInfo(
            interfaces = imports_of(context.attr.deps, own),
            flat = imports_of(context.attr.deps, own_flat, "flat"),
        ),
        OutputGroupInfo(tidy = depset(tidied)),
    ]

cc_module = rule(
    _cc_module_impl,
    doc = "A library of at most one named module, whose sources may import the modules of its deps. " +
          "Each source begins with precompiled.h.",
    attrs = {
        "alwayslink": attr.bool(doc = "Link every object, used or not."),
        "deps": attr.label_list(providers = [CcInfo], doc = "What the interface and srcs use."),
        "implementation_deps": attr.label_list(providers = [CcInfo], doc = "What only srcs use."),
        "interface": attr.label(allow_single_file = [".cppm"], doc = "The interface unit."),
        "module": attr.string(doc = "The name that `interface` exports."),
        "srcs": attr.label_list(allow_files = [".cc"], doc = "Implementation units, or plain sources."),
        "_precompiled": attr.label(default = "//tools:precompiled", allow_single_file = True),
        "_precompiled_for_tidy": attr.label(default = "//tools:precompiled_for_tidy", allow_single_file = True),
        "_tidy_configuration": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)

def _link(link_rule, name, srcs, deps, **attributes):
    cc_module(
        name = name + "_objects",
        srcs = srcs,
        deps = deps,
        alwayslink = True,
        tags = attributes.get("tags", []),
        testonly = attributes.get("testonly"),
        visibility = ["//visibility:private"],
    )
    link_rule(name = name, deps = [name + "_objects", Label("//base:standard_streams")], **attributes)

def cc_module_binary(name, srcs, deps, **attributes):
    """A `cc_binary` whose sources may import modules."""
    _link(cc_binary, name, srcs, deps, **attributes)

def cc_public_library(name, exports, deps, shared_deps = [], **attributes):
    """The shared library `name`, which is also its SONAME.

    Args:
      name: As in "libmorpho.so.0".
      exports: A version script that names its symbols.
      deps: What it holds.
      shared_deps: The libraries of this kind that it needs.
      **attributes: For `cc_binary`.
    """
    cc_binary(
        name = name,
        srcs = shared_deps,
        additional_linker_inputs = [exports],
        linkopts = [
            "-Wl,-soname," + name,
            "-Wl,--version-script=$(location {})".format(exports),
            "-Wl,--gc-sections",
        ],
        linkshared = True,
        deps = deps + [Label("//base:standard_streams")],
        **attributes
    )

def cc_module_test(name, deps, srcs = None, size = "small", **attributes):
    """A GoogleTest `cc_test` whose sources, by default NAME.cc, may import modules."""
    deps = deps + [Label("@googletest//:gtest_main")]
    _link(cc_test, name, srcs or [name + ".cc"], deps, size = size, testonly = True, **attributes)
