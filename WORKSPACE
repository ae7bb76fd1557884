workspace(name = "morpho")

load("//tools:environment.bzl", "environment_repositories")

local_repository(
    name = "rules_cc",
    path = "tools/rules_cc",
)

environment_repositories()
