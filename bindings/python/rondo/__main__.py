"""Hands over to the programs that the wheel carries."""

import os
import signal
import sys
from typing import NoReturn

from rondo._library import PREFIX


def main(program: str = "rondo") -> NoReturn:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(PREFIX / "bin" / program, [program, *sys.argv[1:]])


def main_sim() -> NoReturn:
    main("rondo-sim")


if __name__ == "__main__":
    main()
