"""Lets `pip install` build the wheel of a checkout, as `./dev wheel` does."""

import subprocess


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    """Writes the wheel, and returns its name. PEP 517 fixes the signature."""
    name = subprocess.check_output(["./dev", "wheel", wheel_directory], text=True)
    # pip is about to remove the checkout that the server belongs to.
    subprocess.check_call(["./dev", "bazel", "shutdown"])
    return name.strip()
