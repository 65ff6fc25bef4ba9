"""`make chaos`: seeded faults under load, and a check of the history. A seed fixes the faults, not the timing."""

import argparse
import shutil
import tempfile
from itertools import chain
from pathlib import Path

from tests.chaos.cluster import cluster
from tests.chaos.run import random_faults, run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=180, help="On one broker.")
    parser.add_argument("--replicated", type=int, default=20, help="On three brokers, which lose one half way.")
    options = parser.parse_args()
    failed = False
    for brokers, count in ((1, options.faults), (3, options.replicated)):
        if count:
            failed |= not _passes(brokers, count, options.seed)
    raise SystemExit(failed)


def _passes(brokers, count, seed):
    home = Path(tempfile.mkdtemp(prefix="unremember-chaos-"))
    print(f"{count} faults on {brokers} broker(s), seed {seed}. The logs are in {home}.", flush=True)
    with cluster(home, brokers) as running:
        faults = random_faults(running, seed, count) if brokers == 1 else _losing_one(running, seed, count)
        verdict = run(running, faults, seed, report=lambda line: print(line, flush=True))
    print(f"Calls: {dict(verdict.outcomes)}. Anomalies: {verdict.anomalies[:20] or 'none'}.", flush=True)
    if not verdict.anomalies:
        shutil.rmtree(home)
    return not verdict.anomalies


def _losing_one(running, seed, count):
    # With one gone for good, the two that are left make a quorum only together: a fault on either stops all writes.
    after = random_faults(running, seed + 1, count - count // 2 - 1)
    return chain(random_faults(running, seed, count // 2), [("lose", "broker-1")], after)


main()
