"""`cc_common`, where rules_cc has it."""

load(":builtin.bzl", "builtin_cc_common")

cc_common = builtin_cc_common
