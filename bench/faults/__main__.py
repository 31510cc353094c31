"""`python -m bench.faults`. Exits with 1 if a case failed, and with 2 if it cannot mount."""

import argparse
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from bench.faults.adapter import GUARDS
from bench.faults.calls import KINDS
from bench.faults.campaign import Settings, Tally, replay, run_share
from bench.faults.places import TRAITS
from bench.faults.scenarios import Shares
from bench.mounts import CannotMount


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.faults", description=__doc__)
    add = parser.add_argument
    add("--cases", type=int, default=100_000, help="run at least this many")
    add("--seed", type=int, default=1)
    add("--jobs", type=int, default=1, help="processes")
    add("--on", nargs="+", choices=TRAITS, default=list(TRAITS), help="all but tmpfs need root")
    add("--sample", type=int, metavar="N", help="try only N faults in each scenario")
    add("--faults", nargs="+", choices=KINDS, default=KINDS, help="try only these kinds")
    for name, share in Shares()._asdict().items():
        add(f"--{name}", type=float, default=share, help=f"share of scenarios with {name}")
    add("--without", choices=GUARDS, help="take a guard out of axdup, to see cases fail")
    add("--stop-at", type=int, default=100, metavar="N", help="failures that end a job")
    add("--replay", metavar="CASE", help="trace one case; give the run's other options too")
    return parser.parse_args()


def _print(tally: Tally) -> None:
    for heading in "Total", "Command", "File system", "Fault":
        print(f"{heading}:")
        for (under, name), number in sorted(tally.counts.items()):
            if under == heading:
                print(f"  {number:9,}  {name}")
    for rule, number in sorted(Counter(rule for rule, _, _ in tally.failures).items()):
        print(f"FAILED {number:,} times: {rule}")


def main() -> int:
    given, started = _parse(), time.monotonic()
    settings = Settings(
        cases=given.cases,
        seed=given.seed,
        jobs=given.jobs,
        places=tuple(given.on),
        sample=given.sample,
        kinds=tuple(given.faults),
        most_failures=given.stop_at,
        without=given.without,
        shares=Shares(*(getattr(given, name) for name in Shares._fields)),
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
    _print(total)
    seconds = time.monotonic() - started
    print(f"{total.cases:,} cases, {len(total.failures):,} failures, {seconds:.0f} s.")
    return 1 if total.failures else 0


if __name__ == "__main__":
    sys.exit(main())
