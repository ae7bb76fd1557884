"""Maps the registry labels of Morpho's dependencies onto the libraries of the environment.

The environment's compiler finds their headers and libraries by itself, so a target here only
names what to link.
"""

_ABSEIL_TARGETS = {
    "absl/algorithm": ["container"],
    "absl/base": ["core_headers", "no_destructor"],
    "absl/cleanup": ["cleanup"],
    "absl/container": ["flat_hash_map", "inlined_vector"],
    "absl/crc": ["crc32c"],
    "absl/flags": ["commandlineflag", "config", "flag", "parse", "reflection", "usage"],
    "absl/functional": ["function_ref", "overload"],
    "absl/hash": ["hash"],
    "absl/numeric": ["int128"],
    "absl/status": ["status", "status_matchers", "statusor"],
    "absl/strings": ["str_format", "strings"],
    "absl/synchronization": ["synchronization"],
    "absl/time": ["time"],
    "absl/types": ["span"],
}

_LOAD = 'load("@rules_cc//cc:defs.bzl", "cc_library")\n'
_LIBRARY = 'cc_library(name = "{}", linkopts = {}, visibility = ["//visibility:public"])\n'

def _write_package(context, package, targets):
    rules = [
        _LIBRARY.format(name, ["-Wl,--as-needed"] + ["-l" + library for library in libraries])
        for name, libraries in targets.items()
    ]
    context.file(package + "/BUILD.bazel", _LOAD + "".join(rules))

def _libraries_impl(context):
    _write_package(context, ".", context.attr.targets)

_libraries = repository_rule(_libraries_impl, attrs = {"targets": attr.string_list_dict()})

def _abseil_impl(context):
    # Abseil's shared libraries do not follow its targets, so the linker picks from all of them.
    libraries = [
        file.basename[len("lib"):-len(".so")]
        for file in context.path(context.getenv("MORPHO_ENVIRONMENT") + "/lib").readdir()
        if file.basename.startswith("libabsl_") and file.basename.endswith(".so")
    ]
    for package, names in _ABSEIL_TARGETS.items():
        _write_package(context, package, {name: sorted(libraries) for name in names})

abseil_of_environment = repository_rule(_abseil_impl, doc = "The part of abseil-cpp that Morpho names.")

def _hip_headers_impl(context):
    context.symlink(context.getenv("ROCM_PATH", "/usr") + "/include/hip", "include/hip")
    context.file("BUILD.bazel", _LOAD + """
cc_library(
    name = "hip_headers",
    hdrs = glob(["include/hip/**/*.h"]),
    defines = ["__HIP_PLATFORM_AMD__"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)""")

_hip_headers = repository_rule(_hip_headers_impl)

def _nanobind_impl(context):
    python = context.getenv("MORPHO_ENVIRONMENT") + "/bin/python"
    script = "import nanobind, sysconfig; print(nanobind.__path__[0], sysconfig.get_path('include'), sep='\\n')"
    package, headers = context.execute([python, "-c", script]).stdout.splitlines()
    for name in ["ext", "include", "src"]:
        context.symlink(package + "/" + name, name)
    context.symlink(headers, "python")
    context.file("BUILD.bazel", _LOAD + """
cc_library(
    name = "nanobind",
    srcs = glob(["src/*.cpp", "src/*.h"], exclude = ["src/nb_combined.cpp"]),
    hdrs = glob(["ext/**/*.h", "include/**/*.h", "python/**/*.h"]),
    copts = ["-std=c++17", "-fno-strict-aliasing", "-w"],
    # The stable interface of Python 3.12, so that one wheel serves every later one.
    defines = ["Py_LIMITED_API=0x030C0000"],
    includes = ["ext/robin_map/include", "include", "python"],
    visibility = ["//visibility:public"],
)""")

_nanobind = repository_rule(_nanobind_impl)

# buildifier: disable=unnamed-macro
def environment_repositories():
    """Declares every external repository that Morpho's BUILD files name."""
    abseil_of_environment(name = "abseil-cpp")
    _libraries(name = "comgr", targets = {"comgr": ["amd_comgr"]})
    _libraries(name = "fftw", targets = {"fftw": ["fftw3", "fftw3f", "fftw3l"]})
    _libraries(name = "google_benchmark", targets = {"benchmark": ["benchmark"]})
    _libraries(name = "googletest", targets = {
        "gtest": ["gmock", "gtest"],
        "gtest_main": ["gmock_main", "gmock", "gtest"],
    })
    _libraries(name = "nlohmann_json", targets = {"json": []})
    _libraries(name = "openmpi", targets = {"openmpi": ["mpi"]})
    _hip_headers(name = "hip_headers")
    _nanobind(name = "nanobind")
