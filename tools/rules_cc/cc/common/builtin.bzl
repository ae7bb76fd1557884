"""Bazel 7's built-in names, under aliases that the files beside this one can re-export."""

# buildifier: disable=native-cc-common
builtin_cc_common = cc_common

# buildifier: disable=native-cc-info
BuiltinCcInfo = CcInfo
