"""A spawned, unconfined kernel, which talks over what were its standard input and output."""

import os

from . import adopt_orphans, read_setup
from .serving import Kernel
from .warming import warm_up


def main() -> None:
    requests, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    adopt_orphans()
    setup = read_setup()
    Kernel(warm_up(setup), setup.limits, requests, replies).serve(confine=None)


if __name__ == "__main__":
    main()
