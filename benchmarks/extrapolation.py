#!/usr/bin/env python3
"""Compares `smpi3 replay --extrapolate` with simulating the program itself at the larger size.

Usage, after scripts/build: benchmarks/extrapolation.py --small 125 --large 1000 PROGRAM [ARGS...]
In the arguments, {side} is the cube root of the number of ranks, and {4*side} four times that.

Each size is recorded once. The large recording is replayed on each network, with its measured compute and without.
The baseline is the largest small run: its own time under weak scaling, and its ideal speed-up under strong.
`work` is the error of the mean rank's compute. Under weak scaling it shows how the host changed between the recordings,
and `at equal` is the error in time that is left when `node.speed` makes up for it.
It exits 1 if an error is over its tolerance.

The rows of docs/extrapolating.md, each with --repeat 3:
  --small 125 --large 1000 ./lulesh -s 10 -i 10 -q
  --small 125 --large 1000 ./CoMD-mpi -i {side} -j {side} -k {side} -x {4*side} -y {4*side} -z {4*side} -N 10 -n 5
  --small 125 --large 1000 lmp -in in.melt -var n {4*side} -log none -screen none
  --small 8,64 --large 1024 --time 10 --bytes 10 ./mg.A.x
That in.melt is LAMMPS's example with a box of $n cells a side, and 40 steps.
"""
import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SMPI3 = Path(os.environ.get("SMPI3_BUILD", ROOT / "build")) / "bin/smpi3"
NETWORKS = {"infiniband": ["--platform", "infiniband", "--ppn", "32"],
            "ethernet": ["--platform", "ethernet", "--ppn", "8"]}


def smpi3(*words: object) -> None:
    subprocess.run([str(word) for word in (SMPI3, *words)], check=True, stdout=subprocess.DEVNULL)


def record(command: list[str], ranks: int, directory: Path, repeat: int) -> Path:
    trace, side = directory / f"{ranks}.trace", round(ranks ** (1 / 3))
    words = [re.sub(r"\{(?:(\d+)\*)?side\}", lambda blank: str(int(blank[1] or 1) * side), word) for word in command]
    if not trace.exists():
        smpi3("run", "-q", "-n", ranks, "--workers", 1, "--repeat", repeat, "--record", trace.with_suffix(".new"),
              *words)
        trace.with_suffix(".new").rename(trace)  # a run that is cut short leaves a partial one
    return trace


def replay(*words: object) -> Any:
    with tempfile.TemporaryDirectory() as directory:
        result = Path(directory) / "run.json"
        smpi3("replay", "-q", "--workers", 1, "--json", result, *words)
        return json.loads(result.read_text())


def compare(options: argparse.Namespace, directory: Path) -> bool:
    small = [record(options.command, ranks, directory, options.repeat) for ranks in options.small]
    large = record(options.command, options.large, directory, options.repeat)
    passed = True
    print(f"{'network':11} {'compute':9} {'program':>11} {'predicted':>11} {'time':>7} {'bytes':>7} {'baseline':>9} "
          f"{'work':>7} {'at equal':>9}")
    for compute in options.compute:
        for name, network in NETWORKS.items():
            machine = [*network, "--compute", compute]
            extrapolated = [*machine, "--extrapolate", "-n", options.large, *small]
            known, predicted = replay(*machine, large), replay(*extrapolated)
            seconds, baseline = known["simulated_seconds"], replay(*machine, small[-1])["simulated_seconds"]
            if predicted["extrapolation"]["scaling"] == "strong":
                baseline *= options.small[-1] / options.large
            time_error = predicted["simulated_seconds"] / seconds - 1
            bytes_error = predicted["traffic"]["bytes"] / known["traffic"]["bytes"] - 1
            work = [run["time"]["compute_seconds"] for run in (predicted, known)]
            work_error = work[0] / work[1] - 1 if work[1] > 0 else 0
            equal = replay("--set", f"node.speed={1 + work_error}", *extrapolated) if work_error else predicted
            print(f"{name:11} {compute:9} {1e3 * seconds:8.3f} ms {1e3 * predicted['simulated_seconds']:8.3f} ms "
                  f"{time_error:+7.1%} {bytes_error:+7.2%} {baseline / seconds - 1:+9.1%} {work_error:+7.1%} "
                  f"{equal['simulated_seconds'] / seconds - 1:+9.1%}", flush=True)
            passed &= abs(time_error) <= options.time / 100 and abs(bytes_error) <= options.bytes / 100
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", required=True, type=lambda text: sorted(map(int, text.split(","))), metavar="LIST")
    parser.add_argument("--large", required=True, type=int, metavar="N")
    parser.add_argument("--compute", default="none,measured", type=re.compile(r"\w+").findall,
                        help="the modes to judge; with an empty list it only records")
    parser.add_argument("--repeat", default=1, type=int, help="runs that are combined in each recording")
    parser.add_argument("--time", default=5, type=float, help="the tolerance in percent")
    parser.add_argument("--bytes", default=2, type=float, help="likewise")
    parser.add_argument("--keep", type=Path, help="keep the traces in this directory, and use those that it has")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        directory = options.keep or Path(temporary)
        directory.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if compare(options, directory) else 1)


if __name__ == "__main__":
    main()
