#!/usr/bin/env python3
"""What do two workers, or two hosts, gain over one? docs/workers.md gives the figures. It exits 1 on a miss.

Usage, after scripts/build, on two idle cores: workers.py [--lulesh PROGRAM] [--comd PROGRAM] [BENCHMARK...]
LULESH and CoMD are those of github.com/LLNL/LULESH and github.com/ECP-copa/CoMD, built with the wrappers and no OpenMP.
The sides take turns, and each one's best time counts. Beside each gain stands the most that the host allows: what it
gains by running two whole simulations at once.
"""
import argparse
import dataclasses
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("SMPI3_BIN", HERE.parents[1] / "build" / "bin")).resolve()
SMPI3 = [BIN / "smpi3", "run"]
ONE, TWO = [*SMPI3, "--workers", 1], [*SMPI3, "--workers", 2]
# MPICH is told that its ranks share no memory. Each reports its own peak, which is that of its worker.
HOSTS = ["mpiexec.mpich", "-n", 2, "-bind-to", "core", "-genv", "MPIR_CVAR_NOLOCAL", 1,
         "time", "-a", "-o", "peaks", "-f", "%M", *SMPI3, "--distributed"]
LULESH = "-n 216 --ppn 27 {} -s 15 -i 30 -q"
COMD = "-n 216 --ppn 27 {} -i 6 -j 6 -k 6 -x 30 -y 30 -z 30 -N 40 -n 10"
ALLREDUCE = "-n 262144 --ppn 1 --compute none --set collectives.allreduce=recursive-doubling {} allreduce 3 8"


@dataclasses.dataclass(order=True)
class Run:
    seconds: float
    peak_bytes: int = 0  # of the largest process


def start(command: list[Any], words: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(["timeout", "900", *map(str, command), "-q", *words.split()], stdout=subprocess.DEVNULL)


def timed(command: list[Any], words: str, at_once: int = 1) -> Run:
    Path("peaks").write_text("")
    measured = command if "time" in command else ["time", "-a", "-o", "peaks", "-f", "%M", *command]
    began = time.monotonic()
    if any([process.wait() for process in [start(measured, words) for _ in range(at_once)]]):
        sys.exit(f"failed: {words}")
    return Run(time.monotonic() - began, 1024 * max(map(int, Path("peaks").read_text().split())))


def compare(name: str, split: list[Any], words: str, target: float, turns: int) -> tuple[Run, Run]:
    runs = [(timed(ONE, words), timed(split, words), timed(ONE, words, at_once=2)) for _ in range(turns)]
    one, two, pair = (min(side) for side in zip(*runs))
    print(f"{name}: one {one.seconds:.2f} s, two {two.seconds:.2f} s, gain {one.seconds / two.seconds:.2f}, "
          f"target {target}, the host allows {2 * one.seconds / pair.seconds:.2f}; "
          f"peaks {one.peak_bytes / 1e6:.0f} and {two.peak_bytes / 1e6:.0f} MB", flush=True)
    return one, two


def describe_exchanges(words: str, one: Run, two: Run) -> None:
    """All that two hosts take over half of one's time is put down to their exchanges."""
    timed(TWO, f"--json run.json {words}")
    exchanges = json.loads(Path("run.json").read_text())["host"]["exchanges"]
    print(f"  {exchanges:,} exchanges of up to {(two.seconds - one.seconds / 2) / exchanges * 1e6:.0f} us", flush=True)


def instructions(words: str) -> int:
    command = [HERE.parent / "count-instructions", *ONE, "-q", "--ranks-as", "fibers", *words.split()]
    return int(subprocess.check_output(list(map(str, command))))


def describe_network(words: str) -> None:
    """Every worker runs the whole network, so its share bounds the gain. LogGP stands for no network."""
    words = re.sub(r"-n \d+", "-n 32768", words)
    share = 1 - instructions(f"--set network.model=loggp {words}") / instructions(words)
    print(f"  on 32,768 ranks the network has {share:.0%} of one worker's instructions", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lulesh", type=lambda path: Path(path).resolve())
    parser.add_argument("--comd", type=lambda path: Path(path).resolve())
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="lulesh, comd, allreduce or hosts")
    given = parser.parse_args()
    table = {"lulesh": (TWO, LULESH, given.lulesh, 1.7), "comd": (TWO, COMD, given.comd, 1.7),
             "allreduce": (TWO, ALLREDUCE, "./yardstick", 1.4), "hosts": (HOSTS, LULESH, given.lulesh, 1.5)}
    chosen = given.benchmarks or [name for name, (_, _, program, _) in table.items() if program]
    if lacking := [name for name in chosen if name not in table or not table[name][2]]:
        parser.error(f"there is no benchmark {lacking[0]}, or its program was not given")
    missed = False
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        subprocess.run([BIN / "smpi3cc", "-O2", HERE.parent / "yardstick/yardstick.c", "-o", "yardstick"], check=True)
        for name in chosen:
            split, words, program, target = table[name]
            one, two = compare(name, split, words.format(program), target, given.turns)
            missed |= one.seconds < target * two.seconds or (split is HOSTS and two.peak_bytes > 0.6 * one.peak_bytes)
            if split is HOSTS:
                describe_exchanges(words.format(program), one, two)
            if name == "allreduce":
                describe_network(words.format(program))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
