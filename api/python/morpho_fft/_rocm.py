"""Finds the ROCm that a Python environment brings, so that Morpho loads no other beside it."""

import contextlib
import importlib
import importlib.util
from pathlib import Path


def environments_hip() -> Path | None:
    """HIP's library in PyTorch's wheel, or else in ROCm's own. It imports no framework."""
    # A module that was made by hand has no place to tell.
    with contextlib.suppress(ValueError):
        torch = importlib.util.find_spec("torch")
        for folder in (torch and torch.submodule_search_locations) or ():
            if (library := Path(folder, "lib", "libamdhip64.so")).exists():
                return library
    with contextlib.suppress(ImportError, FileNotFoundError):
        return Path(importlib.import_module("rocm_sdk").find_libraries("amdhip64")[0])
    return None
