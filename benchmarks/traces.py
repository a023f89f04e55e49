#!/usr/bin/env python3
"""Measures replay's speed and memory, and what the observers cost when on and when off.

Usage, after scripts/build: benchmarks/traces.py [replay] [on] [off]
`on` and `off` count instructions with Valgrind. `off` builds a copy of the project without the hooks, in minutes.
It exits 1 if a replay makes under a million calls a second, or the hooks cost 2% or more.
"""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SMPI3_BUILD", ROOT / "build"))
PLAIN = ["-q", "--compute", "none", "--ppn", "1", "--ranks-as", "fibers"]
# The yardstick's workload, ranks and rounds.
REPLAYED = [("halo", 64, 150), ("halo", 64, 1500), ("halo", 1024, 80), ("atomics", 64, 6000), ("allreduce", 64, 1500)]
COUNTED = [("halo", 64, 20), ("atomics", 64, 200), ("allreduce", 64, 80)]
# What only the trace, the critical path, the timeline and --check listen to.
HOOKS = {"src/engine/core/*.c": (r"NOTIFY\([^,]+, (passed|waited|handling), .*\);", ";"),
         "src/smpi3/pt2pt/*.c": (r"if \(has_wildcard\(.*observe_match.*;", ";"),
         "src/smpi3/bindings/call.h": (r"this_job.observers != NULL", "false")}


def run(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True).stdout


def compile_yardstick(build: Path, work: Path) -> Path:
    program = Path(tempfile.mkdtemp(dir=work)) / "yardstick"
    run(build / "bin/smpi3cc", "-O2", ROOT / "benchmarks/yardstick/yardstick.c", "-o", program)
    return program


def usage_of(*words: object) -> tuple[float, float]:
    """Processor seconds, and peak megabytes."""
    with subprocess.Popen([str(word) for word in words]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def replay(work: Path) -> bool:
    program, trace, result, smpi3 = compile_yardstick(BUILD, work), work / "trace", work / "json", BUILD / "bin/smpi3"
    rates: list[float] = []
    for workload, ranks, rounds in REPLAYED:
        run(smpi3, "run", "-n", ranks, *PLAIN, "--record", trace, "--json", result, program, workload, rounds, 8)
        document = json.loads(result.read_text())
        calls = sum(call["count"] for call in document["calls"])
        seconds, megabytes = min(usage_of(smpi3, "replay", "-q", trace) for _ in range(3))
        rates.append(calls / seconds)
        print(f"{workload:10} {ranks:5} ranks {calls:10,} calls {trace.stat().st_size / 1e6:6.0f} MB of trace: "
              f"{calls / seconds / 1e6:.2f} M calls/s, {document['traffic']['messages'] / seconds / 1e6:.2f} M "
              f"messages/s, {megabytes:.0f} MB of memory", flush=True)
    return min(rates) >= 1e6


def instructions(build: Path, program: Path, case: tuple[str, int, int], *options: object) -> int:
    """Of the rounds alone: a run with none is subtracted."""
    workload, ranks, rounds = case
    whole, start = (int(run(ROOT / "benchmarks/count-instructions", build / "bin/smpi3", "run", "-n", ranks, *PLAIN,
                            *options, program, workload, each, 8)) for each in (rounds + 1, 1))
    return whole - start


def switched_on(work: Path) -> bool:
    program = compile_yardstick(BUILD, work)
    for case in COUNTED:
        plain = instructions(BUILD, program, case)
        for options in (["--why"], ["--json", str(work / "json")], ["--report", str(work / "page.html")],
                        ["--record", str(work / "trace")], ["--timeline", str(work / "t.otf2")]):
            cost = instructions(BUILD, program, case, *options) / plain - 1
            print(f"{case[0]:10} {options[0]:10} {cost:+.0%}", flush=True)
    return True


def build_without_hooks(work: Path) -> Path:
    copy = work / "copy"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", "build-*", ".git"))
    for files, (pattern, replacement) in HOOKS.items():
        removed = 0
        for path in copy.glob(files):
            text, count = re.subn(pattern, replacement, path.read_text())
            path.write_text(text)
            removed += count
        assert removed > 0, f"no hook was found in {files}"
    alike = re.findall(r"(?m)^(?:SMPI3_LTO|CMAKE_BUILD_TYPE|CMAKE_C_FLAGS):.*", (BUILD / "CMakeCache.txt").read_text())
    run("cmake", "-S", copy, "-B", copy / "build", "-G", "Ninja", "-DBUILD_TESTING=OFF",
        *(f"-D{each}" for each in alike))
    run("cmake", "--build", copy / "build", "--target", "smpi3", "smpi3_cli", "smpi3cc")
    return copy / "build"


def switched_off(work: Path) -> bool:
    programs = {build: compile_yardstick(build, work) for build in (BUILD, build_without_hooks(work))}
    costs = []
    for case in COUNTED:
        with_hooks, without = (instructions(build, program, case) for build, program in programs.items())
        costs.append(with_hooks / without - 1)
        print(f"{case[0]:10} hooks that nobody listens to {costs[-1]:+.2%}", flush=True)
    return max(costs) < 0.02


def main(names: list[str]) -> None:
    parts = {"replay": replay, "on": switched_on, "off": switched_off}
    if set(names) - set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        met = [parts[name](Path(work)) for name in names or parts]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main(sys.argv[1:])
