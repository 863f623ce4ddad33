"""Compile the kernels that most tests need, so that several processes do not each do it at once.

`python -m support.compiling unadjusted` and `... adjusted` share few kernels, and can run side by side.
"""

import sys

import xtile_widget as xt
from support.cohorts import SURVIVAL, analyse, simulate


def unadjusted():
    analysis = analyse(simulate(0))
    analysis.best(cuts=2)
    analysis.test(cuts=2, permutations=99)
    analysis.bootstrap(cuts=2, resamples=40)
    xt.screen(simulate(0), features=["x", "y"], **SURVIVAL)


def adjusted():
    analysis = analyse(simulate(0), adjust_for="y")
    for cuts in (1, 2):
        analysis.test(cuts=cuts, permutations=99)


if __name__ == "__main__":
    {"unadjusted": unadjusted, "adjusted": adjusted}[sys.argv[1]]()
