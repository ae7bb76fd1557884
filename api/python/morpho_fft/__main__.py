"""The morpho command, which the wheel holds."""

import os
import sys
from pathlib import Path

from morpho_fft._rocm import environments_hip


def main() -> None:
    """Replaces this process with the command."""
    if hip := environments_hip():
        os.environ.setdefault("ROCM_PATH", str(hip.parents[1]))
    command = Path(__file__).parent / "bin" / "morpho"
    os.execv(command, [str(command), *sys.argv[1:]])


if __name__ == "__main__":
    main()
