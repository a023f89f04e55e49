"""Recording under real MPI libraries. Expected lines follow from the programs' sources and docs/traces.md."""
import collections
import dataclasses
import functools
import gzip
import json
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import harness
from harness import BIN, FAILURE, ROOT, execute, smpi3
from test_interfaces import OPEN_MPI_LAUNCHER, needs_fortran

SOURCES = ROOT / "tests/system/programs/recording"
RECORD = [BIN / "smpi3", "record"]


@dataclasses.dataclass(frozen=True)
class Mpi:
    c: tuple
    fortran: str
    launcher: tuple

    @functools.cache
    def build(self, source, *flags):
        compiler = (self.fortran,) if source.endswith(".f90") else self.c
        directory = Path(tempfile.mkdtemp(dir=harness.scratch()))
        execute([*compiler[:1], "-w", *(flags or ["-g"]), SOURCES / source, "-o", "app", *compiler[1:]], cwd=directory)
        return directory / "app"


MPICH = Mpi(("mpicc.mpich",), "mpifort.mpich", ("mpiexec.mpich", "-n", 2))
OPEN_MPI = Mpi(("mpicc.openmpi",), "mpifort.openmpi", (*OPEN_MPI_LAUNCHER, "--mca", "osc", "pt2pt"))


def standard_abi():
    prefix = harness.conda_environment("mpi4py", "mpi4py")
    return Mpi(("cc", f"-I{prefix}/include", "-DMPI_ABI", f"-L{prefix}/lib", "-lmpi_abi",
                f"-Wl,-rpath,{prefix}/lib,--allow-shlib-undefined"), "", (prefix / "bin/mpiexec", "-n", 2))


def lines_by_rank(text):
    return [part.splitlines()[1:] for part in re.split(r"^(?:rank|end) ", text, flags=re.MULTILINE)[1:-1]]


def calls_in(lines):
    """Without times, sites and addresses."""
    return [re.sub(r" (took=|@)\d+", "", re.sub(r"0x\w{5,}", "-", line)) for line in lines
            if not line.startswith(("burst", "host", "Comm_rank", "Comm_size"))]


@unittest.skipUnless(shutil.which("mpiexec.mpich") and shutil.which("mpiexec.openmpi"), "it needs both real MPIs")
class Case(harness.Case):
    def record(self, launcher, *command, name="run.trace", recorder=RECORD, **how):
        self.trace = self.directory / name
        return execute([*launcher, *recorder, "-o", name, *command], cwd=self.directory, **how)

    def scene(self, mpi, scene, *options, alone=False, **how):
        launcher = (*mpi.launcher[:2], 1, *mpi.launcher[3:]) if alone else mpi.launcher
        return self.record(launcher, *options, mpi.build("scenes.c"), scene, **how)

    def calls(self, rank):
        return calls_in(lines_by_rank(self.trace.read_text())[rank])

    def replay(self, *options, **how):
        result = smpi3("replay", "--json", "replay.json", *options, self.trace, cwd=self.directory, **how)
        result.json = json.loads((self.directory / "replay.json").read_text())
        result.calls = {call["name"]: call for call in result.json["calls"]}
        return result


class Calls(Case):
    def test_every_interface_gives_the_lines_of_the_source(self):
        expected = """\
            Init_thread 1
            Isend - 1 INT 0 1 WORLD r0
            Isend - 2 INT 0 2 WORLD r1
            Irecv - 2 INT ?0 ?1 WORLD r2
            Recv - 2 INT 0 ?2 WORLD
            Wait r1
            Waitall 3 r0,NULL,r2
            Irecv - 1 INT 0 4 SELF r0
            Ssend - 1 INT 0 4 SELF
            Cancel failed
            Wait r0
            Send - 1 LONG_DOUBLE NOBODY 3 SELF
            Gatherv - 3 INT - - - NULL 0 WORLD
            Type_create_subarray 2 4*2 2*2 0,1 57 INT type0
            Type_commit type0
            Comm_group WORLD group0
            Comm_group WORLD group1
            Group_free group1
            Group_range_incl group0 1 0,1*2 group1
            Dist_graph_create_adjacent WORLD 1 0 UNWEIGHTED 1 0 UNWEIGHTED NULL 0 comm0
            Neighbor_alltoallw - 1 8 type0 - 4 0 INT comm0
            Win_create - 256 4 NULL comm0 win0
            Win_lock 235 0 1024 win0
            Get_accumulate 0x0 0 NULL - 1 INT 0 5 1 INT NO_OP win0
            Win_unlock 0 win0
            Win_free win0
            File_open comm0 "a%20%23file" 21 NULL file0
            File_seek file0 8589934592 600
            File_close file0
            Comm_set_errhandler
            Send failed
            Sendrecv - 2 INT 0 0 - 1 INT 0 0 WORLD truncated
            Finalize"""
        for name, mpi in ("MPICH", lambda: MPICH), ("Open MPI", lambda: OPEN_MPI), ("standard", standard_abi):
            with self.subTest(name):
                self.scene(mpi(), "arguments")
                self.assertEqual(self.calls(1), [line.strip() for line in expected.splitlines()])
                self.assertIn("Gatherv IN_PLACE 0 NULL - 3*2 0,3 INT 0 WORLD", self.calls(0))
                self.assertEqual(self.replay().json["nodes"], 1)
                self.assertEqual({path.name for path in self.directory.iterdir()}, {"run.trace", "replay.json"})

    def test_a_replay_sends_what_the_simulated_program_does(self):
        source = "../traces/every_kind.c"
        (self.directory / "data of a run").touch()
        direct = harness.run(harness.build("traces/every_kind.c"), 2, cwd=self.directory).json
        polls = re.compile("Test|probe|_test|get_status|Wtime|some")
        wanted = {call["name"]: call["count"] for call in direct["calls"] if not polls.search(call["name"])}
        (self.directory / "smpi3").mkdir()
        (self.directory / "smpi3/hints.h").write_text("#define smpi3_compute(seconds) usleep(1000)\n")
        for mpi in MPICH, OPEN_MPI:
            with self.subTest(mpi.fortran):
                (self.directory / "data of a run").touch()
                self.record(mpi.launcher, mpi.build(source, f"-I{self.directory}"))
                self.assertEqual(self.calls(0)[-2:], ["+Barrier WORLD", "Finalize"])
                self.assertIn("match r0 ?1 3", self.calls(0))
                self.assertIn("Irecv - 1 INT ? 99 WORLD r1", self.calls(0))
                self.assertIn("Cancel r1", self.calls(0))
                replayed = self.replay()
                self.assertEqual({name: call["count"] for name, call in replayed.calls.items()
                                  if not polls.search(name)}, wanted)
                self.assertEqual(replayed.json["traffic"]["bytes"], direct["traffic"]["bytes"])

    @needs_fortran
    def test_fortrans_calls_are_there_once_with_their_own_lines(self):
        """gfortran's own line table is wrong for MPI_Wait of Open MPI's module."""
        source = (SOURCES / "bindings.f90").read_text().splitlines()
        places = [number for number, line in enumerate(source, 1) if re.search("MPI_(Irecv|Send|Allr)", line)]
        for mpi in MPICH, OPEN_MPI:
            with self.subTest(mpi.fortran):
                self.record(mpi.launcher, mpi.build("bindings.f90"))
                self.assertEqual(self.calls(0), ["Init", *6 * [
                    "Irecv - 1 INTEGER ?1 1 WORLD r0", "Send - 1 INTEGER 1 1 WORLD", "Wait r0",
                    "Allreduce IN_PLACE - 1 INTEGER MAX WORLD"], "Finalize"])
                text = self.trace.read_text()
                sites = dict(re.findall(r'^site (\d+) "(.*)"', text, re.MULTILINE))
                used = re.findall(r"^(?:Irecv|Send|Allreduce) .*@(\d+)", text, re.MULTILINE)
                self.assertEqual([sites[site] for site in used], 4 * [f"bindings.f90:{place}" for place in places])

    def test_python(self):
        prefix = harness.conda_environment("mpi4py", "mpi4py")
        result = self.record(standard_abi().launcher, prefix / "bin/python", SOURCES / "objects.py")
        self.assertEqual(result.stdout, "word\n")
        self.assertIn("Mprobe ?0 ?5 WORLD msg0", self.calls(1))
        self.assertIn("Allreduce IN_PLACE - 3 DOUBLE SUM WORLD", self.calls(0))
        self.assertIn("Allgatherv IN_PLACE 0 NULL - 1,2 0,1 INT WORLD", self.calls(0))
        self.assertEqual(self.replay().calls["MPI_Mrecv"]["count"], 1)

    def test_a_weak_reference_finds_no_function_that_the_library_lacks(self):
        self.assertEqual(self.scene(OPEN_MPI, "weak", alone=True).stdout, "lacking\n")

    def test_ranks_keep_the_numbers_that_a_topology_gave_them(self):
        library = self.directory / "libmpi_reversing.so"
        execute([*MPICH.c, "-shared", "-fPIC", SOURCES / "reversing.c", "-o", library])
        self.scene(MPICH, "grid", env={"LD_PRELOAD": str(library)})
        self.assertEqual(self.calls(0)[1:-1], ["reordered 1", "Cart_create WORLD 1 2 0 1 comm0",
                                               "Sendrecv - 1 INT 0 0 - 1 INT 0 0 comm0"])
        self.replay()

    def test_threads_and_a_child_lose_no_call_and_add_none(self):
        self.scene(MPICH, "threads", alone=True)
        counts = collections.Counter(re.sub(r" r\d", "", line) for line in self.calls(0))
        self.assertEqual(counts, {"Init_thread 3": 1, "Isend - 1 INT NOBODY 1 WORLD": 5000, "Wait": 10000,
                                  "Isend - 1 INT NOBODY 2 WORLD": 5000, "Finalize": 1})
        self.replay()

    def test_a_call_that_cannot_be_recorded_is_named(self):
        names = "MPIX_Grequest_class_create MPIX_Grequest_class_allocate MPI_Grequest_complete"
        self.assertIn(names, self.scene(MPICH, "extension", alone=True).stderr)
        self.assertIn(f"the trace lacks calls of {names}", self.replay().stderr)


class Times(Case):
    def test_the_times_are_those_of_the_programs_own_clock(self):
        in_barrier, whole, polls = map(float, self.scene(OPEN_MPI, "times").stdout.split())
        first, second = lines_by_rank(self.trace.read_text())
        took = int(next(re.search(r"took=(\d+)", line)[1] for line in first if line.startswith("Barrier")))
        self.assertTrue(0.2 < took / 1e9 <= in_barrier + 1e-6)
        self.assertGreaterEqual(max(int(line.split()[1]) for line in second if line.startswith("burst")), 300e6)
        self.assertLess(len(first), 100 + polls / 4)
        replayed = self.replay()
        self.assertTrue(0.4 <= replayed.json["recorded_seconds"] < whole + 0.5)
        barriers = [int(time) for time in re.findall(r"^Barrier .*took=(\d+)", self.trace.read_text(), re.MULTILINE)]
        self.assertAlmostEqual(replayed.calls["MPI_Barrier"]["recorded_seconds"], sum(barriers) / 2e9)
        self.assertRegex(replayed.stderr, r"recorded +\S+ m?s on the real machine; this replay: ")
        self.assertRegex(replayed.stderr, r"recorded +MPI_Barrier \S+ m?s; this replay: \S+ m?s")

    @unittest.skipUnless(Path("/proc/self/schedstat").exists(), "the kernel does not count waits for a core")
    def test_ranks_that_share_a_core_earn_a_warning(self):
        """Each of two waits for half of the time, or more if the machine has other work."""
        program = MPICH.build("scenes.c")
        recorded = self.record(("taskset", "-c", min(os.sched_getaffinity(0)), *MPICH.launcher), program, "busy")
        profiled = harness.run(harness.build("examples/halo.c"), 2, [16, 2], options=["--profile", self.trace],
                               compute="measured")
        for result in recorded, self.replay(), self.replay("--extrapolate", "-n", 8), profiled:
            self.assertGreater(int(re.search(r"waited for a core for (\d+)%", result.stderr)[1]), 30)
        self.assertIn("waited for a core", json.dumps(profiled.json["warnings"]))

    def test_only_the_longest_wait_for_a_core_counts_and_only_if_it_is_long(self):
        self.trace = self.directory / "run"
        self.trace.write_text('smpi3-recording 1\nranks 3\ncommand "app"\n')
        (self.directory / "run.parts").mkdir()
        for percentages, expected in ((0, 4, 1), []), ((7, 20, 0), ["20"]):
            for rank, percentage in enumerate(percentages):
                (self.directory / f"run.parts/{rank}").write_text(f"Init\nFinalize\npreempted {percentage}\nend 1 1\n")
            self.assertEqual(re.findall(r"for a core for (\d+)%", self.replay().stderr), expected)

    def test_memory_stays_bounded_and_gzip_packs_the_trace(self):
        grown = int(self.scene(MPICH, "many", alone=True, name="run.trace.gz").stdout)
        text = gzip.decompress(self.trace.read_bytes()).decode()
        self.assertEqual(text.count("\nWait r1 "), 100000)
        self.assertLess(grown, 2048)
        self.assertLess(self.trace.stat().st_size, len(text) / 8)
        self.assertRegex(text[:2000], r"Irecv \S+ 1 INT \?0 \?7 SELF r0")

    def test_a_profile_gives_each_kernel_its_real_time(self):
        """With and without line tables. The simulated kernels do next to nothing."""
        for flags in "-g", "-g0":
            with self.subTest(flags):
                program = MPICH.build("kernels.c", flags)
                self.record(("mpiexec.mpich", "-n", 1), program, 10, 2)
                bursts = [int(time) / 1e9 for time in re.findall(r"burst (\d+)\nBarrier", self.trace.read_text())][1:]
                self.assertTrue(all(real >= least for real, least in zip(bursts, [0.04, 0.01, 0.04, 0.01])))
                result = harness.run(program, 8, [0, 2], compute="measured", options=["--profile", self.trace])
                self.assertAlmostEqual(result.json["time"]["least_compute_seconds"], sum(bursts), delta=0.005)
                self.assertNotIn("is at sites that", result.stderr)
        result = harness.run(harness.build("examples/halo.c"), 2, [16, 2], compute="measured",
                             options=["--profile", self.trace])
        self.assertIn("100% of the compute is at sites that", result.stderr)


class Ends(Case):
    def test_pcontrol_pauses_all_but_what_later_calls_need(self):
        self.scene(MPICH, "paused")
        self.assertEqual(self.calls(0), [
            "Init_thread 1", "Pcontrol 0", "Comm_dup WORLD comm0", "Pcontrol 1", "Wait NULL",
            "Sendrecv - 1 INT 1 2 - 1 INT 1 2 WORLD", "Ibarrier comm0 r0", "Pcontrol 0", "Wait r0", "Finalize"])
        self.assertRegex(self.trace.read_text(), r"\nPcontrol 0 .*\nComm_dup WORLD comm0 @\d+\nPcontrol 1 ")
        self.assertEqual(self.replay().calls["MPI_Sendrecv"]["count"], 2)

    def test_the_mark_of_a_step_ends_a_pause(self):
        self.scene(OPEN_MPI, "marked")
        self.assertEqual(self.calls(0)[1:-1], [
            "Pcontrol 0", *3 * ["Pcontrol 3", "Sendrecv - 1 INT 1 2 - 1 INT 1 2 WORLD"], "Pcontrol 0"])
        replayed = self.replay()
        self.assertGreater(replayed.json["phases"]["step_seconds"], 0.002)
        self.assertRegex(replayed.stderr, "not held +.* paused the recording")

    def test_a_killed_job_leaves_every_call_that_had_ended(self):
        self.scene(MPICH, "killed", status=FAILURE)
        self.assertIn("the trace is partial", smpi3("replay", self.trace, status=2).stderr)
        before = self.replay("--steps", 3)
        self.assertGreater(before.seconds, 3 * 0.002)
        self.assertIn("the trace is partial", smpi3("record", "--join", self.trace).stderr)
        self.assertIn("\npartial killed\n", self.trace.read_text())
        self.assertEqual(self.calls(1), ["Init_thread 1", *(f"Sendrecv - 1 INT 0 {tag} - 1 INT 0 {tag} WORLD"
                                                            for tag in range(5))])
        self.assertEqual(self.replay("--steps", 3).seconds, before.seconds)
        self.assertFalse(Path(f"{self.trace}.parts").exists())

    def test_the_parts_take_a_tenth_of_the_text_and_a_damaged_one_is_named(self):
        self.scene(MPICH, "killed_late", alone=True, status=FAILURE)
        part = Path(f"{self.trace}.parts/0")
        packed = part.read_bytes()
        part.write_bytes(packed[:9000] + 50 * b"\xff" + packed[9050:])
        for command in ["replay", "--steps", 3], ["record", "--join"]:
            self.assertIn('parts/0" is damaged after', smpi3(*command, self.trace, status=2).stderr)
        part.write_bytes(packed[:9000])
        self.replay("--steps", 3)
        part.write_bytes(packed)
        smpi3("record", "--join", self.trace)
        self.assertLess(len(packed), self.trace.stat().st_size / 10)
        self.assertEqual(self.calls(0)[1:], 10000 * [
            "Irecv - 1 INT ?0 3 SELF r0", "Send - 1 INT 0 3 SELF", "Wait r0",
            *(f"Sendrecv - 1 INT 0 {tag} - 1 INT 0 {tag} SELF" for tag in range(3))])

    def test_steps_end_a_job_that_would_go_on(self):
        for mpi in MPICH, OPEN_MPI:
            with self.subTest(mpi.fortran):
                self.scene(mpi, "endless", "--steps", 12)
                self.assertIn("\npartial steps\nsteps 12\n", self.trace.read_text())
                lines = [line for line in lines_by_rank(self.trace.read_text())[0] if line.startswith("Sendrecv")]
                self.assertTrue(12 <= len(lines) <= 15)
                replayed = self.replay().json
                self.assertEqual(replayed["phases"]["steps"], 12)
                self.assertGreater(min(replayed["recorded_seconds"], replayed["simulated_seconds"]), 12 * 0.002)

    def test_a_missing_part_is_named_and_the_others_stay(self):
        (self.directory / "run.parts").mkdir()
        (self.directory / "run.parts/0").write_text('host "a"\nInit\n')
        (self.directory / "run").write_text('smpi3-recording 1\nranks 2\ncommand "app"\n')
        for command in ["replay"], ["record", "--join"]:
            self.assertIn("run.parts/1", smpi3(*command, "run", cwd=self.directory, status=2).stderr)
        self.assertEqual(sorted(path.name for path in self.directory.rglob("*")), ["0", "run", "run.parts"])


class Starting(Case):
    @harness.unless_sanitized("their runtime must be the first library of a program")
    def test_refusals_leave_the_file_alone(self):
        (self.directory / "input").write_text("precious")
        (self.directory / "static.c").write_text("int main(void) { return 0; }")
        execute(["cc", "-static", "static.c", "-o", "static"], cwd=self.directory)
        for words, reason in (("-o input", "give a file and then the program"), ("-o input cat input", "would replace"),
                              ("-o input ./absent", "cannot run"), ("-o absent/file true", "cannot write"),
                              ("-o . true", "regular file"), ("-o input ./static", "linked statically"),
                              ("--join input", "no parts to join"), ("--join input true", "nothing else")):
            self.assertIn(reason, smpi3("record", *words.split(), cwd=self.directory, status=2).stderr)
        self.assertIn("did not call MPI_Init", self.record((), "true", name="input").stderr)
        simulated = harness.build("recording/kernels.c")
        self.assertIn("linked with the simulator", self.record((), simulated, 0, 1, name="input").stderr)
        self.assertEqual(self.trace.read_text(), "precious")

    def test_it_builds_and_installs_alone(self):
        execute(["tar", "xf", harness.BUILD / "share/smpi3/smpi3-record.tar.gz"], cwd=self.directory)
        execute(["make", "-C", "smpi3-record", "install", f"PREFIX={self.directory}/first", "CFLAGS=-O0"],
                cwd=self.directory, timeout=600)
        self.assertNotIn(".md", (self.directory / "smpi3-record/README.md").read_text())
        shutil.rmtree(self.directory / "smpi3-record")
        prefix = (self.directory / "first").rename(self.directory / "moved")
        linked = execute(["ldd", prefix / "bin/smpi3-record", prefix / "lib/smpi3/libsmpi3_record.so"]).stdout
        self.assertLessEqual(set(re.findall(r"^\t(lib\w+)\.so", linked, re.MULTILINE)),
                             {"libc", "libgcc_s", "libdl", "libpthread"})
        self.scene(OPEN_MPI, "paused", recorder=[prefix / "bin/smpi3-record"])
        self.assertEqual(self.replay().calls["MPI_Comm_dup"]["count"], 2)

    def test_the_guide(self):
        harness.run_guide("docs/recording.md", self.directory)
