"""The `sigmill` command of an installed package. It hands over to the program in the package."""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "sigmill")
    os.execv(program, ["sigmill", *sys.argv[1:]])


if __name__ == "__main__":
    main()
