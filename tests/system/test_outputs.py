"""Every file of every command is written whole or not at all, harms no other, and says if its results are partial."""
import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import harness
from harness import wait_until

RUN = "run -n 2 --compute none {} ./app share 1"
COMPARE = "compare -n 1,2 --compute none {} ./app share 1"
SWEEP = "sweep -n 1,2 --compute none --state state {} ./app share 1"
BENCH = "bench bcast binomial -n 2 --sizes 8 {}"
TUNE = "tune -n 2 --sizes 8 --step-limit 100 barrier {}"
CALIBRATE = "calibrate times.csv {}"
OPTIONS = {RUN: "--json --report --record --timeline", "replay {} a.trace": "--json --report --record --timeline",
           COMPARE: "--json --report", COMPARE.replace("-n 1,2", "-n 2 --ppn 1,2"): "--record",
           SWEEP: "--json --csv --report", "report {} a.json": "-o", "describe {}": "--json",
           BENCH: "--csv --json --report --goal --graphviz", TUNE: "--rules --mpich --openmpi",
           CALIBRATE: "-o --residuals"}
EVERY_OUTPUT = [(command, option) for command, options in OPTIONS.items() for option in options.split()]
OLD = "an old line\n" * 100000


class Commands(harness.Case):
    def setUp(self):
        shutil.copy(harness.build("scenes.c"), self.directory / "app")
        self.write("times.csv", "benchmark,nodes,ranks_per_node,bytes,value,unit\npingpong,2,1,8,2,us\n")
        self.smpi3(RUN.format("--record a.trace --json a.json"))

    def smpi3(self, words, before="", **how):
        """The shell reads the words, so they may redirect."""
        return harness.execute(["bash", "-c", f"{before}\nexec {shlex.quote(str(harness.BIN / 'smpi3'))} {words}"],
                               cwd=self.directory, **how)

    def write(self, name, text):
        (self.directory / name).write_text(text)

    def read(self, name):
        return (self.directory / name).read_text()

    def contents(self):
        return {path: path.read_bytes() for path in self.directory.rglob("*")
                if path.is_file() and "state" not in path.parts}

    def expect_refusal(self, words, expected):
        with self.subTest(words):
            before = self.contents()
            result = self.smpi3(words, status=2)
            self.assertRegex(result.stderr, f"^smpi3: .*{expected}.*\n\\Z")
            self.assertEqual((result.stdout, self.contents()), ("", before))


class Files(Commands):
    def test_an_old_file_is_replaced_whole_through_its_link_and_keeps_its_mode(self):
        (self.directory / "link").symlink_to("out")
        for command, option in EVERY_OUTPUT:
            with self.subTest(command.format(option)):
                self.write("out", OLD)
                (self.directory / "out").chmod(0o640)
                self.smpi3(command.format(f"{option} link"))
                self.assertTrue(self.read("out") and "an old line" not in self.read("out"))
                self.assertEqual((self.directory / "out").stat().st_mode & 0o777, 0o640)
                self.assertTrue((self.directory / "link").is_symlink())

    def test_a_new_file_follows_the_umask_and_may_have_any_name(self):
        (self.directory / "link").symlink_to("n" * 255)
        self.smpi3("describe --json link", before="umask 027")
        self.assertEqual((self.directory / ("n" * 255)).stat().st_mode & 0o777, 0o640)
        self.expect_refusal("describe --json " + "n" * 256, "too long")

    def test_each_is_checked_before_the_work(self):
        for command, option in EVERY_OUTPUT:
            self.expect_refusal(command.format(f"{option} absent/out"), 'cannot write "absent/out"')

    def test_a_failed_write_is_an_error(self):
        for command, option in EVERY_OUTPUT:
            with self.subTest(command.format(option)):
                result = self.smpi3(command.format(f"{option} /dev/full"), status=harness.FAILURE)
                self.assertIn("No space left", result.stderr)

    def test_so_is_a_failed_standard_output_and_the_files_are_still_written(self):
        for words in ("--version", "--help", "run --help", "describe --list", "verify barrier -n 2", TUNE.format("")):
            with self.subTest(words):
                self.assertIn("standard output: No space left", self.smpi3(f"{words} >/dev/full", status=1).stderr)
        for command in COMPARE, SWEEP, BENCH, "describe {}":
            with self.subTest(command):
                self.write("out", "")
                result = self.smpi3(command.format("--json out") + " >/dev/full", status=1)
                self.assertIn("No space left", result.stderr)
                self.assertIn("format", json.loads(self.read("out")))

    def test_so_is_a_programs_lost_output(self):
        for kind in "fibers", "processes":
            result = self.smpi3(f"run -q -n 2 --ranks-as {kind} ./app show HOME >/dev/full", status=1)
            self.assertRegex(result.stderr, r"^smpi3: cannot write to standard output.*\n\Z")

    def test_a_reader_that_has_gone_costs_no_file(self):
        for words in RUN.format("--json out") + " 2>&3", SWEEP.format("--json out") + " >&3":
            with self.subTest(words):
                self.write("out", "")
                self.smpi3(words, before="exec 3> >(:); wait $!", status=1)
                self.assertIn("format", json.loads(self.read("out")))

    def test_a_limit_on_size_gives_a_message_and_leaves_all_as_it_was(self):
        race = "run -n 8 --compute none {} ./app race {}"
        self.smpi3(RUN.format("--timeline t.otf2"))
        self.write("out", OLD)
        before = self.contents()
        for words in [*(race.format(f"{option} out", 9) for option in OPTIONS[RUN].split()),
                      race.format("--timeline t.otf2", 9), race.format("--record out", 999),
                      "report -o out a.json", "describe --json out", BENCH.format("--report out"),
                      CALIBRATE.format("-o out")]:
            with self.subTest(words):
                result = self.smpi3(words, before="ulimit -f 1", status=harness.FAILURE)
                self.assertRegex(result.stderr, "smpi3: cannot .*(too large|too big).*\n\\Z")
                self.assertEqual(self.contents(), before)
                self.assertEqual(list(self.directory.glob(".*")), [])

    def test_a_limit_on_size_fails_the_runs_of_a_comparison_or_a_sweep(self):
        for command in COMPARE, SWEEP:
            result = self.smpi3(command.format(""), before="ulimit -f 1", status=1)
            self.assertIn("File too large", result.stdout)
            self.assertEqual(list(self.directory.rglob(".*")), [])

    def test_no_input_is_overwritten(self):
        self.write("base.ini", "[node]\ncores = 4\n")
        self.write("alias.ini", "extends = base.ini\n")
        self.write("top.ini", "extends = alias.ini\n[placement]\nhostfile = hosts\n[collectives]\nrules = rules\n")
        self.write("hosts", "0\n1\n")
        self.write("rules", "version 1\n")
        self.write("script.py", "print()\n")
        self.write("index", "rank0\nrank1\n")
        for rank in 0, 1:
            self.write(f"rank{rank}", f"{rank} init\n{rank} finalize\n")
        (self.directory / "link").symlink_to("a.trace")
        os.link(self.directory / "a.trace", self.directory / "twin")
        for command in RUN, "replay {} a.trace", COMPARE, SWEEP, "describe {}", BENCH, TUNE, CALIBRATE:
            for name in "top.ini", "alias.ini", "base.ini", "hosts", "rules":
                option = OPTIONS[command].split()[0]
                self.expect_refusal(command.format(f"--platform top.ini {option} {name}"), "be written too")
        for words in ("replay --json a.trace a.trace", "replay --record link a.trace", "replay --timeline twin link",
                      "replay --json rank1 index", "compare --ppn 1,2 --json a.trace a.trace",
                      "sweep --ppn 1,2 --csv ./a.trace a.trace", "report -o a.json a.json",
                      "calibrate --residuals times.csv times.csv@2x1",
                      "calibrate --check times.csv --residuals times.csv",
                      "run -n 1 --json script.py python3 script.py", "replay --json /dev/stdout a.trace >>a.trace",
                      "sweep -n 1 --vary x=hosts,rules --csv rules ./app none {x}"):
            self.expect_refusal(words, "be written too")
        self.expect_refusal(RUN.format("--json hosts") + " <hosts", "standard input")

    def test_no_output_is_another(self):
        (self.directory / "link").symlink_to("new")
        (self.directory / "here").symlink_to(".")
        for words in (RUN.format("--json new --report link"), RUN.format("--record new --timeline here/new"),
                      RUN.format("--json t.def --timeline t.otf2"), RUN.format("--json t --timeline t.otf2"),
                      BENCH.format("--csv new --goal ./new"), TUNE.format("--rules new --mpich link"),
                      CALIBRATE.format("-o new --residuals new"), SWEEP.format("--csv state"),
                      "describe --json a.json >>a.json"):
            self.expect_refusal(words, "named twice")

    def test_an_archive_harms_nothing_and_keeps_its_modes(self):
        self.expect_refusal(RUN.format("--timeline app.otf2"), 'would replace the file "app"')
        self.write("mine.def", "mine")
        self.expect_refusal(RUN.format("--timeline mine.otf2"), "mine.def")
        self.smpi3(RUN.format("--timeline t.otf2"))
        modes = {self.directory / "t": 0o700, self.directory / "t.def": 0o600, self.directory / "t.otf2": 0o640}
        for path, mode in modes.items():
            path.chmod(mode)
        self.smpi3(RUN.format("--timeline t.otf2"))
        self.assertEqual({path: path.stat().st_mode & 0o777 for path in modes}, modes)
        self.expect_refusal(RUN.format("--timeline t.otf2 --json t/new"), "belongs to the timeline")
        self.write("t/notes", "mine")
        self.expect_refusal(RUN.format("--timeline t.otf2"), 'holds "notes"')


class Partial(Commands):
    ALL = "--json r.json --report r.html --record r.trace --timeline t.json"

    def interrupt(self, words, is_ready, number=signal.SIGINT):
        with subprocess.Popen([harness.BIN / "smpi3", *words.split()], cwd=self.directory, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
            self.addCleanup(process.kill)
            wait_until(lambda: is_ready(process.pid))
            os.killpg(process.pid, number)
            printed = "".join(process.communicate(timeout=60))
        # A shell stops its script only if the command dies of the signal. These two have always had a status instead.
        exits = words.split()[0] in ("compare", "sweep")
        self.assertEqual(process.returncode, 128 + number if exits else -number, printed)
        return printed

    def has_started(self, runs):
        return lambda _: (self.directory / "started").exists() and len(self.read("started").split()) == runs

    def expect_marks(self, summary, ending):
        self.assertRegex(summary, r"smpi3: partial results, of the first .* for 4 ranks.*\n  mean rank")
        self.assertNotIn("predicted time", summary)
        run = json.loads(self.read("r.json"))
        self.assertEqual((run["partial"], run["ending"]), (True, ending))
        self.assertIn('"partial":true', self.read("r.html"))
        self.assertIs(json.loads(self.read("t.json"))["partial"], True)
        self.assertIn(f"\npartial {ending}\n", self.read("r.trace"))
        self.assertIn("the trace is partial", self.smpi3("replay r.trace", status=2).stderr)

    def test_a_finished_run_has_no_mark(self):
        self.assertNotIn("partial", self.smpi3(RUN.format(self.ALL)).stderr + self.read("r.json") +
                         self.read("r.trace") + self.read("t.json"))

    def test_a_run_that_does_not_finish(self):
        for kind in "fibers", "processes":
            for words, ending in (("--time-limit 1s ./app endless 1", "time-limit"), ("./app deadlock 1", "deadlock"),
                                  ("./app fail abort", "abort"), ("./app fail crash", "crash")):
                with self.subTest(kind=kind, ending=ending):
                    result = self.smpi3(f"run -n 4 --ranks-as {kind} {self.ALL} {words}", status=harness.FAILURE)
                    self.expect_marks(result.stderr, ending)

    def test_an_interrupted_run(self):
        def is_busy(process):
            with open(f"/proc/{process}/stat") as status:
                return sum(map(int, status.read().split()[13:15])) >= 0.1 * os.sysconf("SC_CLK_TCK")

        for kind, number in ("fibers", signal.SIGINT), ("fibers", signal.SIGHUP), ("processes", signal.SIGTERM):
            with self.subTest(kind=kind, signal=number):
                summary = self.interrupt(f"run -n 4 --ranks-as {kind} {self.ALL} ./app endless 0.001", is_busy, number)
                self.expect_marks(summary, "interrupted")

    def test_time_so_far_ends_where_the_run_does(self):
        self.smpi3("run -n 2 --compute none --time-limit 500us --json r.json ./app message 8", status=3)
        run = json.loads(self.read("r.json"))
        for part in "compute_seconds", "mpi_seconds":  # one rank computes throughout, and the other waits for it
            self.assertAlmostEqual(run["time"][part] / run["simulated_seconds"], 0.5, delta=0.02)

    @unittest.skipUnless(shutil.which("otf2-print"), "otf2-tools is not installed")
    def test_an_archive_is_marked(self):
        self.smpi3("run -n 4 --timeline t.otf2 ./app deadlock 1", status=3)
        self.assertIn("SMPI3::PARTIAL", harness.execute(["otf2-print", "-I", self.directory / "t.otf2"]).stdout)

    def test_a_partial_run_never_wins(self):
        limited = "-n 1,4 --compute none --time-limit 2s --json out.json ./app share 4"
        self.assertIn("4 ranks is the fastest", self.smpi3(f"compare {limited}", status=1).stdout)
        self.assertIn("The fastest is 4 ranks", self.smpi3(f"sweep {limited}", status=1).stdout)
        self.smpi3(RUN.format("--time-limit 1ms --json short.json --record short.trace"), status=3)
        self.smpi3("report -o out.html short.json a.json")
        self.assertIn("a.json is the fastest", self.read("out.html"))
        self.assertIn("the trace is partial", self.smpi3("compare --ppn 1,2 short.trace", status=1).stdout)

    def test_an_interrupted_comparison_or_sweep(self):
        self.write("hold", "")
        for command, rows, key in ("compare", "cases", "verdict"), ("sweep", "points", "status"):
            for number in signal.SIGINT, signal.SIGHUP:
                with self.subTest(command=command, signal=number):
                    self.write("started", "")
                    printed = self.interrupt(f"{command} -j1 -n 1..3 --json {number}.json ./app gate 2",
                                             self.has_started(2), number)
                    self.assertIn("These results are partial", printed)
                    results = json.loads(self.read(f"{number}.json"))
                    self.assertIs(results["partial"], True)
                    self.assertEqual([row[key] == "not run" for row in results[rows]], [False, True, True])
                    self.smpi3(f"report -o out.html {number}.json")
                    self.assertIn('"answer":["These results are partial', self.read("out.html"))

    @staticmethod
    def has_a_long_simulation(command):
        """Whether a child, or a worker of one, has computed for 0.3 s, as none of the small simulations does."""
        def descendants(process):
            children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
            return children + [each for child in children for each in descendants(child)]

        try:
            ticks = [sum(map(int, Path(f"/proc/{each}/stat").read_text().split()[13:15]))
                     for each in descendants(command)]
        except (FileNotFoundError, ProcessLookupError):
            return False
        return max(ticks, default=0) >= 0.3 * os.sysconf("SC_CLK_TCK")

    def rows(self, name, *columns):
        return [tuple(row[column] for column in columns) for row in csv.DictReader(self.read(name).splitlines())]

    def test_an_interrupted_benchmark(self):
        self.smpi3("bench alltoall pairwise -n 2 --sizes 8 --json whole.json")
        whole = json.loads(self.read("whole.json"))
        self.assertNotIn("partial", whole)
        for name, number, note in ("alltoall", signal.SIGINT, ""), ("ialltoall", signal.SIGTERM, "overlap not run"):
            printed = self.interrupt(f"bench {name} pairwise -j1 -n 2,4096 --sizes 8 --json b.json --csv b.csv",
                                     self.has_a_long_simulation, number)
            self.assertIn("These results are partial", printed)
            results = json.loads(self.read("b.json"))
            self.assertIs(results["partial"], True)
            self.assertEqual(["seconds" in result for result in results["results"]], [True, False])
            self.assertEqual(self.rows("b.csv", "overlap", "note"), [("", note), ("", "not run")])
            if name == "alltoall":
                self.assertEqual(results["results"][0], whole["results"][0])

    def test_an_interrupted_tuning(self):
        whole = self.smpi3("tune alltoall -n 2 --sizes 8").stdout
        self.assertNotIn("partial", whole)
        self.interrupt("tune alltoall -j1 -n 2,4096 --sizes 8 --step-limit 99000000 --rules rules --openmpi openmpi",
                       self.has_a_long_simulation)
        self.assertEqual(self.read("rules").replace("# These rules are partial: the tuning was interrupted.\n", ""),
                         whole)
        for name in "rules", "openmpi":
            self.assertIn("\n# These rules are partial", self.read(name))
        self.smpi3(RUN.format("--set collectives.rules=rules"))
        self.write("mpich.json", OLD)
        printed = self.interrupt("tune -j1 -n 4096 --sizes 8 --mpich mpich.json", self.has_a_long_simulation)
        self.assertIn("cannot be marked as partial", printed)
        self.assertEqual(self.read("mpich.json"), OLD)

    def test_an_interrupted_calibration(self):
        self.write("times.csv", self.read("times.csv") + "alltoall/pairwise,4096,1,8,9000,us\n")
        printed = self.interrupt("calibrate -j1 --effort 1000000000 times.csv -o fit.ini --residuals r.csv",
                                 self.has_a_long_simulation)
        self.assertIn("These results are partial", printed)
        self.assertNotIn("Determined", printed)
        self.assertRegex(self.read("fit.ini"), "^# This platform is partial")
        self.assertEqual(self.rows("r.csv", "simulated_us", "use"), [("", "not run")] * 2)
        # The ping-pong comes first, so the values so far give its 2 us.
        self.write("pair.csv", "".join(self.read("times.csv").splitlines(keepends=True)[:2]))
        self.smpi3("calibrate --platform fit.ini --check pair.csv --residuals r.csv")
        self.assertAlmostEqual(float(self.rows("r.csv", "simulated_us")[0][0]), 2, delta=0.04)

        printed = self.interrupt("calibrate -j1 --check times.csv --residuals r.csv", self.has_a_long_simulation,
                                 signal.SIGTERM)
        self.assertRegex(printed, "(?s)These results are partial.*Predicted 1 point:")
        self.assertEqual(self.rows("r.csv", "use"), [("predicted",), ("not run",)])
