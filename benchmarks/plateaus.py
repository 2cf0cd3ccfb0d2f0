"""Accuracy of the afterglow fit: on real light curves, on simulations, and between seeds.

Usage: python benchmarks/plateaus.py [--bursts N] [--seed S] [PART ...]
"""

import argparse
from collections.abc import Callable

from plateau_parts import real_curves, simulations

PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "real": real_curves.report_raw_curves,
    "trimmed": real_curves.report_trimmed_curves,
    "seeds": real_curves.report_seed_dependence,
    "ukssdc": simulations.report_ukssdc_simulations,
    "drops": simulations.report_drops,
    "w07": simulations.report_raw_w07,
    "clean": simulations.report_clean_w07,
    "flares": simulations.report_flares,
    "power_laws": simulations.report_power_laws,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(PARTS), help="by default, all")
    parser.add_argument("--bursts", type=int, default=1000, help="the size of the simulations")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.parts or PARTS:
        print(f"{name}: {PARTS[name].__doc__}", flush=True)
        PARTS[name](options)


if __name__ == "__main__":
    main()
