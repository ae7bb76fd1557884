"""Bazel loads this for every workspace. Morpho has no Java."""

JDK_BUILD_TEMPLATE = ""
