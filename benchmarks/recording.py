#!/usr/bin/env python3
"""What does recording cost on two real ranks, and how near is a replay on this host's calibrated platform?

Usage, after scripts/build, on two idle cores: recording.py [--comd PROGRAM] [--cg PROGRAM] [--lammps PROGRAM]
CoMD is that of github.com/ECP-copa/CoMD and CG is class A of the NAS Parallel Benchmarks, both built with MPICH.
LAMMPS is built with Open MPI, as Debian's is, and runs its example `melt`.

Plain and recorded runs take turns. The cost is the median ratio of a pair's times, by the program's own timer; the
same for two plain runs shows the host's noise. Each MPI is calibrated once, and every trace is replayed. It exits 1
if a median misses 3%. It begins with the cost of a call in a loop that only communicates.
"""
import argparse
import concurrent.futures
import dataclasses
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SMPI3 = Path(os.environ.get("SMPI3_BIN", ROOT / "build" / "bin")).resolve() / "smpi3"
LAUNCHERS = {"mpich": "mpiexec.mpich -bind-to core",
             "openmpi": "mpiexec.openmpi --allow-run-as-root --bind-to core --mca pml ob1 --mca btl self,vader"}
TARGET = 0.03
LOOP_ROUNDS, CALLS_A_ROUND = 100000, 13


@dataclasses.dataclass
class Code:
    name: str
    mpi: str
    arguments: str
    timer: str  # finds the seconds in its output
    ranks: int = 2


CODES = {"comd": Code("CoMD", "mpich", "-i 2 -x 16 -y 16 -z 16 -N 30", r"\ntotal +\d+ +\S+ +(\S+)"),
         "lammps": Code("LAMMPS", "openmpi", "-log none -in in.melt", r"Loop time of (\S+)"),
         "cg": Code("NAS CG", "mpich", "", r"Mop/s total += +(\S+)")}


def output_of(*words: object) -> str:
    done = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          timeout=900)
    if done.returncode != 0:
        sys.exit(f"failed: {' '.join(map(str, words))}\n{done.stdout}")
    return done.stdout


def found(pattern: str, text: str) -> list[float]:
    match = re.search(pattern, text)
    if not match:
        sys.exit(f"no {pattern} in\n{text}")
    return [float(group) for group in match.groups()]


def calibrate(mpi: str) -> None:
    """The trace's bursts are of this machine, so the host's kernels are not timed."""
    output_of(f"mpicc.{mpi}", "-O2", ROOT / "examples" / "probe.c", "-o", "probe")
    Path("probe.csv").write_text(output_of(*LAUNCHERS[mpi].split(), "-n", 2, "./probe", 1 << 20, 0.02))
    output_of(SMPI3, "calibrate", "probe.csv", "--set", "node.cores=2", "-o", f"{mpi}.ini")


@dataclasses.dataclass
class Run:
    seconds: float  # by the program's timer, in any unit
    job_seconds: float
    output: str


def run(code: Code, program: Path, *recorder: object) -> Run:
    began = time.monotonic()
    output = output_of(*LAUNCHERS[code.mpi].split(), "-n", code.ranks, *recorder, program, *code.arguments.split())
    figure = found(code.timer, output)[0]
    # CG prints its seconds with too few digits, and its rate with enough.
    return Run(1 / figure if "Mop/s" in code.timer else figure, time.monotonic() - began, output)


def replay_error(code: Code, trace: str) -> float:
    output_of(SMPI3, "replay", "--platform", f"{code.mpi}.ini", "--json", "replay.json", trace)
    result = json.loads(Path("replay.json").read_text())
    return float(result["simulated_seconds"] / result["recorded_seconds"] - 1)


def share_of_parts(code: Code, program: Path) -> float:
    """Their size over that of their text. They are held open, since joining removes them."""
    held: dict[Path, int] = {}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        job = pool.submit(run, code, program, SMPI3, "record", "-o", "text.trace")
        while len(held) < code.ranks and not job.done():
            held |= {part: os.open(part, os.O_RDONLY) for part in Path().glob("text.trace.parts/*") if part not in held}
            time.sleep(0.01)
        job.result()
    return sum(os.fstat(part).st_size for part in held.values()) / Path("text.trace").stat().st_size


def measure_call(pairs: int) -> None:
    """One rank sends to itself. What the job takes longer outside that loop is the joining."""
    loop = Code("loop", "mpich", f"halo {LOOP_ROUNDS}", r"seconds=(\S+)", ranks=1)
    output_of("mpicc.mpich", "-O2", ROOT / "benchmarks/yardstick/yardstick.c", "-o", "yardstick")
    program, calls = Path("yardstick").resolve(), CALLS_A_ROUND * LOOP_ROUNDS
    runs = [(run(loop, program), run(loop, program, SMPI3, "record", "-o", "loop.trace")) for _ in range(pairs)]
    in_loop = statistics.median(recorded.seconds - plain.seconds for plain, recorded in runs)
    in_job = statistics.median(recorded.job_seconds - plain.job_seconds for plain, recorded in runs)
    print(f"A call takes {in_loop / calls * 1e6:.2f} us to record, and {(in_job - in_loop) / calls * 1e6:.2f} to join.")


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):+.1%} ({min(values):+.1%} to {max(values):+.1%})"


def measure(code: Code, program: Path, pairs: int) -> bool:
    plain, recorded = [], []
    for pair in range(pairs):
        for records in (False, True) if pair % 2 else (True, False):
            if records:
                recorded.append(run(code, program, SMPI3, "record", "-o", f"{pair}.trace.gz"))
            else:
                plain.append(run(code, program))
    costs = [one.seconds / other.seconds - 1 for one, other in zip(recorded, plain)]
    noise = [one.seconds / other.seconds - 1 for one, other in zip(plain, plain[1:])] or [0]
    added = statistics.median(one.job_seconds - other.job_seconds for one, other in zip(recorded, plain))
    seconds, nanoseconds, calls = (statistics.median(column) for column in zip(
        *(found(r"recorded (\S+) s .* took (\d+) ns for each of (\d+) calls", each.output) for each in recorded)))
    errors = [replay_error(code, f"{pair}.trace.gz") for pair in range(pairs)]
    own = nanoseconds * calls / 2e9 / seconds
    print(f"| {code.name} | {seconds:.2f} s | {calls:,.0f} | {nanoseconds:.0f} ns, {own:.2%} | {spread(costs)} | "
          f"{spread(noise)} | {added * 1000:+.0f} ms | {spread(errors)} | "
          f"{Path('0.trace.gz').stat().st_size / calls:.1f} | {share_of_parts(code, program):.1%} |", flush=True)
    return statistics.median(costs) < TARGET and abs(statistics.median(errors)) < TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in CODES:
        parser.add_argument(f"--{name}", type=lambda path: Path(path).resolve(), metavar="PROGRAM")
    parser.add_argument("--melt", type=Path, default=Path("/usr/share/lammps/examples/melt/in.melt"))
    parser.add_argument("--pairs", type=int, default=15)
    given = parser.parse_args()
    chosen = [(code, getattr(given, name)) for name, code in CODES.items() if getattr(given, name)]
    melt = given.melt.read_text() if given.lammps else ""
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        Path("in.melt").write_text(melt)
        measure_call(given.pairs)
        for mpi in sorted({code.mpi for code, _ in chosen}):
            calibrate(mpi)
        print("| Code | Recorded | Calls | The recorder's own time | Cost | Two plain runs | Added to the job | "
              "Error of the replay | Bytes a call | Parts over text |\n" + "|---" * 10 + "|")
        return int(not all([measure(code, program, given.pairs) for code, program in chosen]))


if __name__ == "__main__":
    sys.exit(main())
