"""The morpho command, which the wheel holds."""

import os
import sys
from pathlib import Path


def main() -> None:
    """Replaces this process with the command."""
    command = Path(__file__).parent / "bin" / "morpho"
    os.execv(command, [str(command), *sys.argv[1:]])


if __name__ == "__main__":
    main()
