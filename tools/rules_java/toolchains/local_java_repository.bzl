"""Bazel calls this for every workspace. Morpho has no Java."""

def local_java_repository(**_attributes):
    pass
