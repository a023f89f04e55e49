"""Ranks as processes: how they are chosen, wrapped, limited and ended, and programs that were built for MPICH."""
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import harness

SOURCES = harness.ROOT / "tests/system/programs/ranks"
FAULT = "ranks/fault.c"
SUBSHELL = '("$@"; true); true'


def processes_with(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [int(path.parent.name)] * (str(word).encode() in path.read_bytes())
        except OSError:
            continue
    return found


class Choice(harness.Case):
    def compile(self, compiler, source, *flags):
        program = self.directory / "program"
        harness.execute([compiler, f"-I{harness.ROOT}/tests/programs", source, "-o", program, *flags])
        return program

    def test_the_summary_says_why(self):
        for program, flags, reason in (("ranks/threads.c", (), "calls .*pthread_create"),
                                       ("ranks/pending.c", ("-no-pie",), "of global variables"),
                                       ("threads/openmp.c", ("-fopenmp",), "links to libgomp")):
            self.assertRegex(harness.run(harness.build(program, *flags), 2, ["funneled"]).stderr,
                             f"processes: .*{reason}")

    def test_a_variable_of_a_library_counts_like_a_function(self):
        source = self.directory / "wide.cpp"
        source.write_text('#include <mpi.h>\nextern char wide asm("_ZSt5wcout");\n'
                          "int main() { MPI_Init(0, 0); return MPI_Finalize() * *(volatile char *)&wide; }\n")
        result = harness.run(self.compile(harness.BIN / "smpi3cxx", source), 2)
        self.assertRegex(result.stderr, "processes: .*prints wide characters")

    def test_an_import_that_is_not_known_to_be_safe_means_processes(self):
        source = self.directory / "rare.c"
        for name in "l64a", "getpwent", "mallopt", "fetestexcept", "signgam":
            source.write_text(f'#include <mpi.h>\nextern char rare asm("{name}");\nchar *volatile kept = &rare;\n'
                              "int main() { MPI_Init(0, 0); return MPI_Finalize(); }\n")
            result = harness.run(self.compile(harness.BIN / "smpi3cc", source, "-lm"), 2)
            self.assertRegex(result.stderr, f"processes: the program calls .*{name}")

    def test_usual_programs_get_fibers(self):
        for program, flags, args in (("usual.cpp", ("-std=c++17", "-O0", "-rdynamic"), []),
                                     ("polling.c", ("-D_FORTIFY_SOURCE=2", "-rdynamic"), ["count", 0])):
            result = harness.run(harness.build(f"ranks/{program}", *flags), 1, args, cwd=self.directory)
            self.assertEqual(result.json["host"]["ranks_as"], "fibers", result.stderr)

    @unittest.skipUnless(os.getuid() == 0, "only root may give a file to any group")
    def test_a_set_gid_program_is_refused(self):
        program = Path(shutil.copy(harness.build(FAULT), self.directory))
        os.chown(program, -1, os.getgid() + 1)
        program.chmod(0o2755)
        if os.statvfs(program).f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
            self.skipTest("the kernel ignores the bit here")
        for command in [program], ["env", program]:
            self.assertIn("set-group-ID", harness.run(command[0], 2, command[1:], status=2).stderr)

    def test_a_wrong_choice_is_an_error(self):
        result = harness.run(harness.build("ranks/threads.c"), 2, options=["--ranks-as", "fibers"], status=1)
        self.assertRegex(result.stderr, "starts a thread.*--ranks-as processes")
        result = harness.run(harness.build(FAULT), 2, ["close"], options=["--ranks-as", "fibers"], status=1)
        self.assertRegex(result.stderr, "rank 1 .*closes a standard descriptor.*--ranks-as processes")
        result = harness.run("env", 2, [harness.build(FAULT)], options=["--ranks-as", "fibers"], status=2)
        self.assertIn("cannot be fibers", result.stderr)

    def test_wrappers_come_before_and_after_the_program(self):
        script = self.directory / "a wrapper"
        script.write_text('#!/bin/sh\necho "before $SMPI3_RANK of $PMI_SIZE"\n"$@"\necho " after $?"\n')
        script.chmod(0o700)
        lines = harness.run("env", 2, ["A=1", script, harness.build(FAULT), "none"]).stdout.splitlines()
        self.assertCountEqual(lines, ["before 0 of 2", "before 1 of 2", "unfinished 0 after 0", "unfinished 1 after 0"])

    def test_a_script_saved_on_windows_is_explained(self):
        script = self.directory / "script"
        script.write_bytes(b"#!/bin/sh\r\ntrue\r\n")
        script.chmod(0o700)
        self.assertIn("CR LF", harness.run(script, 2, status=2).stderr)

    def test_a_closed_descriptor_never_leads_to_the_simulators_files(self):
        closing = ["sh", "-c", 'exec "$@" <&-', "sh"]
        launcher, program = [harness.BIN / "smpi3", "run", "-n", 2], [harness.build(FAULT), "read"]
        for command in [*closing, *launcher, *program], [*launcher, *closing, *program]:
            self.assertNotIn("has input", harness.execute(command).stdout)
        self.assertIn("has input", harness.execute([*launcher, *program], stdin="text").stdout)

    def test_a_static_program_never_runs_as_separate_jobs(self):
        source = self.directory / "main.c"
        source.write_text("int main(void) { return 0; }\n")
        program = self.compile("cc", source, "-static")
        self.assertIn("linked statically", harness.run(program, 2, status=2).stderr)
        self.assertIn("nothing was simulated", harness.run("sh", 2, ["-c", f"exec '{program}'"], status=1).stderr)

    @unittest.skipUnless(shutil.which("mpicc.mpich"), "MPICH is not installed")
    def test_a_binary_of_mpichs_runs_as_either_kind_despite_its_rpath(self):
        flags = "-Wl,--disable-new-dtags,-rpath," + ":".join(map(str, Path("/usr/lib").glob("*-linux-gnu")))
        program = self.compile("mpicxx.mpich", SOURCES / "private.cpp", "-std=c++17", flags)
        results = [harness.run(program, 3, options=["--ranks-as", kind]) for kind in ("auto", "processes")]
        self.assertEqual([result.json["host"]["ranks_as"] for result in results], ["fibers", "processes"])
        self.assertEqual(*(result.stdout for result in results))
        self.assertIn("2: slept 3600", results[0].stdout)


class Threads(harness.Case):
    def test_threads_call_mpi_at_once(self):
        self.assertEqual(harness.run(harness.build("ranks/threads.c"), 2, ppn=1).stdout, "ok\n")

    def test_a_wait_that_times_out_moves_the_clock(self):
        self.assertEqual(harness.run(harness.build("ranks/timeouts.c"), 2).stdout.split(), ["10"] * 2 * 12)


class Endings(harness.Case):
    def test_a_killed_rank_is_named_with_its_signal(self):
        for wrapper in [], ["sh", "-c", '"$@"; exit $?', "sh"]:
            command = [*wrapper, harness.build(FAULT), "kill"]
            result = harness.run(command[0], 3, command[1:], options=["--ranks-as", "processes"], status=137)
            self.assertRegex(result.stderr, "rank 1: .*SIGKILL")

    def test_a_rank_that_gets_a_signal_while_another_runs_is_the_one_named(self):
        result = harness.run(harness.build(FAULT), 3, ["abort-another"], status=134)
        self.assertRegex(result.stderr, r"rank 0\b.*SIGABRT")

    def test_nothing_outlives_the_launcher(self):
        for number, status in (signal.SIGINT, -2), (signal.SIGKILL, -9):
            mark = self.directory / f"mark-{number}"
            shared_before = set(os.listdir("/dev/shm"))
            command = [harness.BIN / "smpi3", "run", "-n", "4", "sh", "-c", SUBSHELL, "sh", harness.build(FAULT)]
            with subprocess.Popen([*command, "hang", mark], stdout=subprocess.DEVNULL) as launcher:
                harness.wait_until(mark.exists)
                self.assertEqual(len(processes_with(mark)), 1 + 3 * 4)
                self.assertFalse([name for name in set(os.listdir("/dev/shm")) - shared_before if "smpi3" in name])
                launcher.send_signal(number)
            self.assertEqual(launcher.returncode, status)
            harness.wait_until(lambda: not processes_with(mark))

    def test_limits_are_named_before_anything_starts(self):
        for limit, words in ("-n 100", "open files.*ulimit -Hn"), ("-u 100", "processes.*ulimit -u"):
            result = harness.execute(["bash", "-c", f'ulimit {limit}; exec "$@"', "bash", harness.BIN / "smpi3", "run",
                                      "-n", 200, "sh", "-c", "echo started"], status=2)
            self.assertRegex(result.stderr, words)
            self.assertEqual(result.stdout, "")

    def test_limits_are_those_of_the_jobs_own_control_group(self):
        if harness.execute(["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/sys/fs/cgroup"], status=None).status:
            self.skipTest("there are no private mounts here")
        groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
        memory = f"memory{groups['memory']}/memory.limit_in_bytes" if "memory" in groups else f"{groups['']}/memory.max"
        pids = f"pids{groups['pids']}/pids.max" if "pids" in groups else f"{groups['']}/pids.max"
        mock = 'cd /sys/fs; mount -t tmpfs none cgroup; mkdir -p "cgroup/${0%/*}"; echo $1 >"cgroup/$0"; shift; "$@"'
        for file, limit, job, words in ((pids, 100, [200, "true"], "control group's pids.max is 100;"),
                                        (memory, 10**8, [1 << 24, harness.build("ranks/pending.c")], "group allows")):
            result = harness.execute(["unshare", "-rm", "sh", "-ec", mock, file, limit, harness.BIN / "smpi3", "run",
                                      "-n", *job], status=2)
            self.assertIn(words, result.stderr)


class PackagedPrograms(harness.Case):
    @unittest.skipUnless(shutil.which("NPmpich2"), "netpipe-mpich2 is not installed")
    def test_netpipe_checks_its_data(self):
        result = harness.run("NPmpich2", 2, ["-i", "-u", "300000", "-n", "3"], ppn=1, cwd=self.directory)
        self.assertGreater(result.stderr.count("Integrity check passed"), 25)
        self.assertNotIn("failed", result.stderr)

    def test_mpi4py_on_64_ranks_and_spawning(self):
        prefix = harness.conda_environment("mpi4py", "mpi4py")
        result = harness.run(prefix / "bin/python", 64, [SOURCES / "messages.py"])
        self.assertEqual(result.stdout, f"63 {63 * 64 / 2} word63 True 3600\n")
        self.assertEqual(harness.run(prefix / "bin/python", 1, [SOURCES / "spawning.py"]).stdout, "2\n55\n")
