#!/usr/bin/env python3
"""Do smpi3 and LogGOPSim give a collective's schedule the same time? docs/collectives-workbench.md has the answer.

Usage, after scripts/build, with LogGOPSim and txt2bin of github.com/spcl/LogGOPSim on the path: loggopsim.py
It names the cases that differ by over 5%.
"""
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

SMPI3 = Path(os.environ.get("SMPI3_BIN", Path(__file__).resolve().parents[1] / "build" / "bin")).resolve() / "smpi3"
COLLECTIVES = ("barrier bcast reduce allreduce gather scatter allgather alltoall reduce_scatter_block scan "
               "exscan").split()
POINTS = (13, 8), (16, 8), (16, 4096)  # ranks and bytes
LATENCY, GAP = 2500, 1000


class Machine(NamedTuple):
    overhead: int
    gap_per_byte: int
    memory_rate: str  # of copies and reductions

    def options(self) -> list[str]:
        settings = ["network.model=loggp", f"loggp.latency={LATENCY}ns", f"loggp.gap={GAP}ns",
                    f"loggp.overhead={self.overhead}ns", f"loggp.gap_per_byte={self.gap_per_byte}ns",
                    f"node.reduce_bandwidth={self.memory_rate}", f"node.copy_bandwidth={self.memory_rate}",
                    "mpi.call_cost=0ns", "mpi.eager_limit=1GiB"]
        return ["--ppn=1", *(f"--set={each}" for each in settings)]


def output_of(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True, timeout=60).stdout


def timed_by_smpi3(machine: Machine, *words: object) -> list[dict[str, Any]]:
    output_of(SMPI3, "bench", *words, *machine.options(), "--json", "bench.json")
    results = json.loads(Path("bench.json").read_text())["results"]
    return [each for each in results if "seconds" in each and each["algorithm"] != "auto"]


def nanoseconds_in_loggopsim(machine: Machine, goal: str) -> int:
    output_of("txt2bin", "-i", goal, "-o", "schedule.bin")
    output = output_of("LogGOPSim", "-f", "schedule.bin", "-L", LATENCY, "-g", GAP, "-o", machine.overhead,
                       "-G", machine.gap_per_byte, "-S", 1 << 30)
    return max(map(int, re.findall(r"Host \d+: (\d+)", output)))


def compare(machine: Machine) -> None:
    cases = equal = near = 0
    for collective in COLLECTIVES:
        for ranks, size in POINTS[:2] if collective == "barrier" else POINTS:
            point = "-n", ranks, "--sizes", size
            for result in timed_by_smpi3(machine, collective, *point):
                timed_by_smpi3(machine, collective, result["algorithm"], *point, "--goal", "schedule.goal")
                ours, theirs = round(result["seconds"] * 1e9), nanoseconds_in_loggopsim(machine, "schedule.goal")
                cases += 1
                equal += ours == theirs
                near += (is_near := abs(ours - theirs) <= 0.05 * theirs)
                if not is_near:
                    print(f"  {collective} {result['algorithm']}, {ranks} ranks, {size} B: {ours / theirs - 1:+.0%}")
    print(f"{machine}: {cases} cases, {equal} equal to the nanosecond, {near} within 5%", flush=True)


with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    for each in Machine(1500, 6, "1GB/s"), Machine(1500, 0, "1GB/s"), Machine(0, 0, "unlimited"):
        compare(each)
