#!/usr/bin/env python3
"""Measures smpi3 at scale, after scripts/build. docs/performance.md explains each benchmark and gives its figures."""
import argparse
import dataclasses
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any, Callable

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TEST_PROGRAMS = ROOT / "tests" / "system" / "programs"
BIN = Path(os.environ.get("SMPI3_BIN", ROOT / "build" / "bin")).resolve()
PROGRAMS = {"yardstick": HERE.parent / "yardstick" / "yardstick.c", "scenes": HERE / "scenes.c",
            "halo": ROOT / "examples" / "halo.c"}
DOUBLING = "--set collectives.allreduce=recursive-doubling"


@dataclasses.dataclass
class Run:
    output: str
    seconds: float
    peak_bytes: int
    processor_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_bytes / 1e6:,.0f} MB"


def timed(*command: Any) -> Run:
    """GNU time measures the memory, since a child of this process would begin with this process's peak."""
    began = time.monotonic()
    output = subprocess.run(["time", "-f", "%M %U %S", "-o", "usage", "timeout", "900", *map(str, command)],
                            stdout=subprocess.PIPE, text=True, check=True).stdout
    peak, user, system = Path("usage").read_text().split()
    return Run(output, time.monotonic() - began, int(peak) * 1024, float(user) + float(system))


def simulate(ranks: int, words: str, compute: str = "none") -> Run:
    return timed(BIN / "smpi3", "run", "-n", ranks, "--quiet", "--compute", compute, *words.split())


def best_of_three(run: Callable[[], Run]) -> Run:
    return min((run() for _ in range(3)), key=lambda each: each.seconds)


def messages_of(ranks: int, words: str) -> int:
    simulate(ranks, f"--json run.json {words}")
    return int(json.loads(Path("run.json").read_text())["traffic"]["messages"])


def million() -> None:
    print("65,536 ranks, 10 allreduces:", simulate(1 << 16, "./yardstick allreduce 10"))
    print("1,048,576 ranks, 1 allreduce:", simulate(1 << 20, "./yardstick allreduce 1"))


def growth() -> None:
    for ranks, rounds in (1024, 400), (8192, 40), (65536, 10):
        words = f"--workers 1 --ppn 1 {DOUBLING} ./yardstick allreduce {rounds}"
        run, alone = best_of_three(lambda: simulate(ranks, words)), simulate(1, words)
        print(f"{ranks:,} ranks: {run.seconds / messages_of(ranks, words) * 1e9:.0f} ns a message, "
              f"{(run.peak_bytes - alone.peak_bytes) / ranks:,.0f} bytes a rank")


def objects() -> None:
    for name, words in ("nothing", "./yardstick start"), ("a window", "./scenes window"), ("a split", "./scenes split"):
        print(f"262,144 ranks, {name}:", simulate(1 << 18, words))


def processes() -> None:
    """A call's cost is what 100 more rounds add."""
    for ranks in 64, 4096:
        short, long = (simulate(ranks, f"--workers 1 --ranks-as processes ./yardstick allreduce {rounds}")
                       for rounds in (10, 110))
        print(f"{ranks:,} processes, 10 allreduces: {short}; "
              f"{(long.seconds - short.seconds) / ranks / 100 * 1e6:.0f} us for each call that blocks")


def lammps() -> None:
    if not shutil.which("lmp"):
        print("skipped: scripts/demo has not installed LAMMPS")
        return
    shutil.copy(ROOT / "examples" / "argon.lmp", ".")
    print("LAMMPS on 1,024 ranks:", simulate(1024, "lmp -in argon.lmp -screen none -log none", "measured"))


def big_globals() -> None:
    timed(BIN / "smpi3cc", "-O2", PROGRAMS["yardstick"], TEST_PROGRAMS / "ranks" / "ballast.c", "-o", "ballasted")
    for workload in "allreduce 200", "halo 200":
        small, big = (best_of_three(partial(simulate, 512, f"./{name} {workload}"))
                      for name in ("yardstick", "ballasted"))
        print(f"512 ranks, {workload}: {small}; with 4 MiB of globals: {big}; ratio {big.seconds / small.seconds:.2f}")


def interfaces() -> None:
    """The differences are small beside the host's noise, so the programs take many short turns."""
    prefix = BIN.parent / "mpi4py"
    if not prefix.exists():
        print("skipped: the test system/interfaces has not installed the standard ABI's header")
        return
    timed("mpicc.openmpi", "-O2", PROGRAMS["yardstick"], "-o", "open-mpi")
    timed("cc", "-O2", "-DMPI_ABI", PROGRAMS["yardstick"], "-o", "standard", f"-I{prefix}/include", f"-L{prefix}/lib",
          "-lmpi_abi", "-Wl,--allow-shlib-undefined")
    for ranks in 2, 64:
        turns = [[simulate(ranks, f"--ppn 1 ./{name} allreduce {256000 // ranks}").seconds
                  for name in ("yardstick", "open-mpi", "standard")] for _ in range(25)]
        open_mpi, standard = (statistics.median(turn[which] / turn[0] - 1 for turn in turns) for which in (1, 2))
        print(f"allreduce on {ranks} ranks: Open MPI's interface {open_mpi:+.0%}, the standard ABI {standard:+.0%}")


def fortran() -> None:
    timed(BIN / "smpi3fort", "-O2", HERE / "halo.f90", "-o", "fortran")
    run = simulate(1 << 16, "./fortran")
    print(f"{run.output.strip()}: {run}")


def petsc() -> None:
    """The application's share is that of its measured bursts in all the processor time of the run."""
    prefix = BIN.parent / "petsc"
    if not prefix.exists():
        print("skipped: the test system/petsc has not installed PETSc")
        return
    timed("cc", "-O2", TEST_PROGRAMS / "poisson.c", "-o", "poisson", f"-I{prefix}/include", f"-L{prefix}/lib",
          f"-Wl,-rpath,{prefix}/lib", "-lpetsc", "-lmpi")
    for kind in "processes", "fibers":
        run = simulate(64, f"--ranks-as {kind} ./poisson 64", "measured")
        simulate(64, f"--ranks-as {kind} --json run.json ./poisson 64", "measured")
        computed = 64 * json.loads(Path("run.json").read_text())["time"]["compute_seconds"]
        print(f"GAMG on 64 {kind}: {run.seconds:.2f} s, {computed / run.processor_seconds:.0%} in the application")


def spins() -> None:
    for compute in "none", "measured":
        print(f"1,024 ranks poll for a second, compute {compute}:", simulate(1024, "./scenes spin", compute))


def folding() -> None:
    run = simulate(4096, "--fold-memory ./halo 256 10", "measured")
    print(f"{run.output.strip()}: {run}")


def write_doubling_goal(path: Path, ranks: int, rounds: int) -> None:
    """The leanest schedule for the pattern: sends and receives, and no steps for the reductions."""
    levels = ranks.bit_length() - 1
    with path.open("w") as goal:
        goal.write(f"num_ranks {ranks}\n")
        for rank in range(ranks):
            goal.write(f"rank {rank} {{\n")
            for step in range(rounds * levels):
                peer = rank ^ 1 << step % levels
                goal.write(f"s{step}: send 8b to {peer} tag {step}\nr{step}: recv 8b from {peer} tag {step}\n")
                goal.write(f"s{step} requires r{step - 1}\nr{step} requires r{step - 1}\n" if step else "")
            goal.write("}\n")


def loggopsim() -> None:
    if not shutil.which("LogGOPSim") or not shutil.which("txt2bin"):
        print("skipped: LogGOPSim and txt2bin are not on the path")
        return
    for ranks, rounds in (1024, 100), (16384, 10):
        write_doubling_goal(Path("all.goal"), ranks, rounds)
        timed("txt2bin", "-i", "all.goal", "-o", "all.bin")
        messages = ranks * rounds * (ranks.bit_length() - 1)
        # It writes to its schedule, so each run gets a copy.
        theirs = best_of_three(lambda: timed("LogGOPSim", "-f", shutil.copy("all.bin", "used.bin"), "-b"))
        words = f"--workers 1 --ppn 1 --set network.model=loggp {DOUBLING} ./yardstick allreduce {rounds}"
        ours = best_of_three(lambda: simulate(ranks, words))
        print(f"{ranks:,} ranks: LogGOPSim {messages / theirs.seconds / 1e6:.2f} million messages a second, "
              f"smpi3 {messages / ours.seconds / 1e6:.2f}, ratio {theirs.seconds / ours.seconds:.1f}")


def main() -> None:
    known = {each.__name__: each for each in (million, growth, objects, processes, big_globals, interfaces, fortran,
                                              petsc, lammps, spins, folding, loggopsim)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help=f"{', '.join(known)}; all by default")
    chosen = parser.parse_args().benchmarks or list(known)
    if unknown := set(chosen) - set(known):
        parser.error(f"there is no benchmark {unknown.pop()}")
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name, source in PROGRAMS.items():
            timed(BIN / "smpi3cc", "-O2", source, "-o", name)
        for name in chosen:
            print(f"== {name}", flush=True)
            known[name]()


if __name__ == "__main__":
    main()
