"""Bazel calls these for every workspace. Morpho has no Java."""

def rules_java_dependencies():
    pass

def rules_java_toolchains():
    pass
