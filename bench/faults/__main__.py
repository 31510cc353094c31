"""`python -m bench.faults`. Exits with 1 if a case failed, and with 2 if it cannot mount."""

import argparse
import signal
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from bench.faults.campaign import Settings, Tally, replay, run_share
from bench.faults.places import TRAITS
from bench.faults.scenarios import CARRYING_SHARE, IMPORTING_SHARE, REPAIRING_SHARE
from bench.mounts import CannotMount


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.faults", description=__doc__)
    add = parser.add_argument
    add("--cases", type=int, default=100_000, help="run at least this many")
    add("--seed", type=int, default=1)
    add("--jobs", type=int, default=1, help="processes")
    add("--on", nargs="+", choices=TRAITS, default=list(TRAITS), help="all but tmpfs need root")
    add("--sample", type=int, metavar="N", help="try only N faults in each scenario")
    add("--carrying", type=float, default=CARRYING_SHARE, help="share of scenarios with --carry")
    add("--importing", type=float, default=IMPORTING_SHARE, help="share of scenarios that import")
    add("--repairing", type=float, default=REPAIRING_SHARE, help="share of scenarios that repair")
    add("--without-proof", action="store_true", help="take out the check for a second mount")
    add("--replay", metavar="CASE", help="trace one case; give the same --seed and --on")
    add("--show", type=int, default=5, metavar="N", help="failures to list of each kind")
    return parser.parse_args()


def _print(tally: Tally, most: int) -> None:
    for heading in "Total", "Command", "File system", "Fault":
        print(f"{heading}:")
        for (under, name), number in sorted(tally.counts.items()):
            if under == heading:
                print(f"  {number:9,}  {name}")
    by_rule = defaultdict(list)
    for rule, case, details in tally.failures:
        by_rule[rule].append(f"  --replay {case}  {details}")
    for rule, lines in sorted(by_rule.items()):
        print(f"FAILED {len(lines):,} times: {rule}", *lines[:most], sep="\n")


def main() -> int:
    given, started = _parse(), time.monotonic()
    settings = Settings(
        cases=given.cases,
        seed=given.seed,
        jobs=given.jobs,
        places=tuple(given.on),
        sample=given.sample,
        without_proof=given.without_proof,
        carrying=given.carrying,
        importing=given.importing,
        repairing=given.repairing,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it unmounts
    try:
        if given.replay:
            shares = [replay(settings, given.replay)]
        elif settings.jobs == 1:
            shares = [run_share(settings, 0)]
        else:
            with ProcessPoolExecutor(settings.jobs) as pool:
                shares = list(pool.map(partial(run_share, settings), range(settings.jobs)))
    except CannotMount as error:
        print(f"Cannot mount: {error}. `--on tmpfs` needs no mounts.", file=sys.stderr)
        return 2
    total = Tally()
    for share in shares:
        total.counts.update(share.counts)
        total.failures += share.failures
    _print(total, given.show)
    seconds = time.monotonic() - started
    print(f"{total.cases:,} cases, {len(total.failures):,} failures, {seconds:.0f} s.")
    return 1 if total.failures else 0


if __name__ == "__main__":
    sys.exit(main())
