"""`--repeat`, on a program whose noise is in another place in each run."""
import json
import os
import pty
import signal
import subprocess

import harness
from harness import BIN, execute, smpi3, wait_until

# As in the program. The noise is so large that no slowness of the host is mistaken for it.
WORK, NOISE = 0.004, 0.08
KINDS = ("fibers", "processes")


class Repeated(harness.Case):
    @property
    def program(self):
        return harness.build("repeats.c")

    def runs(self):
        """How many there have been since the last call."""
        count = (self.directory / "runs").stat().st_size
        (self.directory / "runs").unlink()
        return count

    def repeat(self, *args, repeats=3, ranks=3, options=(), compute="measured", **how):
        return harness.run(self.program, ranks, args, compute=compute, options=["--repeat", repeats, *options],
                           cwd=self.directory, **how)

    def assert_quiet(self, seconds, expected):
        """All of the work, and none of the noise."""
        self.assertGreater(seconds, 0.8 * expected)
        self.assertLess(seconds, expected + NOISE / 2)


class Combining(Repeated):
    def test_noise_goes_and_imbalance_stays(self):
        for kind, repeats in (("fibers", 3), ("processes", 3), ("fibers", 2)):
            with self.subTest(kind=kind, repeats=repeats):
                result = self.repeat("straggler", repeats=repeats, options=["--ranks-as", kind])
                self.assertEqual(self.runs(), repeats)
                self.assert_quiet(result.seconds, 12 * WORK)
                self.assertTrue(result.json["repeats"]["combined"])
                self.assertGreater(min(result.json["repeats"]["seconds"][:-1]), 0.8 * (10 * WORK + NOISE))
                self.assertRegex(result.stdout, rf"^run {repeats}\ntook \S+\n$")
                self.assert_quiet(float(result.stdout.split()[-1]), 12 * WORK)
                self.assertEqual(result.stderr.count("predicted time"), 1)
                self.assertIn(f"{repeats} runs combined burst by burst", result.stderr)

    def test_skipped_turns_have_the_time_and_the_range_of_their_sample(self):
        for kind in KINDS:
            result = self.repeat("sampled", repeats=2, options=["--ranks-as", kind])
            self.assertEqual(self.runs(), 2)
            self.assert_quiet(result.seconds, 10 * WORK)
            self.assertGreater(result.json["range_seconds"][1], 0.5 * 10 * (WORK + NOISE))

    def test_polls_and_clock_readings_may_differ_in_number(self):
        result = self.repeat("straggler", 1)
        self.assertTrue(result.json["repeats"]["combined"])
        self.assert_quiet(result.seconds, 12 * WORK)

    def test_work_that_follows_the_order_of_messages_is_not_lost(self):
        for wildcard in (0, 1):
            result = self.repeat("order", wildcard, repeats=2 + wildcard)
            self.assertTrue(result.json["repeats"]["combined"])
            self.assert_quiet(result.seconds, 10 * WORK)
            self.runs()

    def test_the_recording_has_the_combined_bursts(self):
        result = self.repeat("straggler", options=["--record", "trace", "--timeline", "timeline.json"])
        smpi3("replay", "--json", "replay.json", "trace", cwd=self.directory)
        self.assertEqual(json.loads((self.directory / "replay.json").read_text())["simulated_seconds"], result.seconds)
        self.assert_quiet(result.seconds, 12 * WORK)
        self.assertTrue((self.directory / "timeline.json").exists())

    def test_spawned_ranks_are_combined(self):
        result = harness.run(harness.build("repeats.c", "-DSPAWNS"), 1, ["spawn"], compute="measured",
                             options=["--repeat", 3], cwd=self.directory)
        self.assert_quiet(result.seconds, WORK)

    def test_through_smpi3run_and_a_wrapper(self):
        execute([BIN / "smpi3run", "-np", 2, "--repeat", 2, "env", self.program, "none"], cwd=self.directory)
        self.assertEqual(self.runs(), 2)

    def test_the_guide(self):
        harness.run_guide("docs/repeats.md", self.directory)

    def test_one_run_is_enough_without_compute(self):
        self.assertIn("one run is enough", self.repeat("none", compute="none").stderr)
        self.assertEqual(self.runs(), 1)

    def test_all_runs_begin_at_one_date(self):
        self.repeat("date", repeats=2, ranks=1, settings={"node.speed": 1e6})
        first, second = (self.directory / "dates").read_text().split()
        self.assertEqual(first, second)


class Differences(Repeated):
    def test_other_calls_give_the_last_run_whole(self):
        for first, kind in ((2, "fibers"), (3, "fibers"), (3, "processes")):
            with self.subTest(first=first, kind=kind):
                result = self.repeat("differ", first, options=["--ranks-as", kind])
                self.assertEqual(self.runs(), 3)
                self.assertFalse(result.json["repeats"]["combined"])
                self.assertEqual([round(time) for time in result.json["repeats"]["seconds"]], [1, 2, 3])
                self.assertEqual(round(result.seconds), 3)
                self.assertEqual([round(end) for end in result.json["range_seconds"]], [1, 3])
                self.assertRegex(result.stderr, "range .* for what differs between the runs")
                harness.expect_lines(f"""repeats not combined, because the runs make different calls
                    first on rank ... at repeats.c:...: MPI_Barrier in run {first}, but MPI_Bcast in run 1, after 1 ...
                    this is run 3...""", result.stderr)

    def test_another_peer_is_another_call(self):
        self.assertRegex(self.repeat("peer").stderr, "rank 0 at repeats.c:.*MPI_Send has another peer or size in run 2")

    def test_stolen_tasks_are_not_taken_for_each_other(self):
        result = self.repeat("steal", repeats=2)
        self.assertIn("MPI_Win_unlock fetches another value", result.stderr)
        self.assertGreater(result.seconds, 0.8 * 8 * WORK)


class Failures(Repeated):
    def test_an_earlier_run_that_fails_is_the_result(self):
        for words, options, status, text in [
                (["fail", 1, "deadlock"], [], harness.FAILURE, "deadlock"), (["fail", 2, "abort"], [], 7, "MPI_Abort"),
                (["fail", 2, "abort"], ["--ranks-as", "processes"], 7, "the files that it left"),
                (["exit", 2], [], 5, "run 2 of 3"), (["fail", 1, "leak"], ["--check"], 1, "smpi3: check:"),
                (["fail", 1, "endless"], ["--time-limit", "100ms"], harness.FAILURE, "time limit")]:
            with self.subTest(words=words, options=options):
                result = self.repeat(*words, options=options, status=status)
                self.assertEqual((self.runs(), result.stdout), (words[1], f"run {words[1]}\n"))
                self.assertIn(text, result.stderr)
                self.assertEqual(result.json["exit_status"], result.status)

    def test_a_killed_run_ends_the_command_alike(self):
        self.repeat("fail", 1, "kill", options=["--ranks-as", "fibers"], status=-signal.SIGKILL)
        self.assertEqual(self.runs(), 1)

    def test_an_interrupt_gives_that_runs_report_and_nothing_is_left(self):
        (temporary := self.directory / "tmp").mkdir()
        for stop, run, status in ((signal.SIGINT, 2, -2), (signal.SIGTERM, 3, -15), (signal.SIGKILL, 2, -9)):
            words = [BIN / "smpi3", "run", "-n", "2", "--repeat", "3", self.program, "fail", str(run), "endless"]
            with subprocess.Popen(words, cwd=self.directory, env={**os.environ, "TMPDIR": str(temporary)}, text=True,
                                  stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
                self.addCleanup(process.kill)
                wait_until((self.directory / "started").exists)
                process.send_signal(stop)
                errors = process.communicate(timeout=60)[1]
            self.assertEqual((process.returncode, self.runs(), list(temporary.iterdir())), (status, run, []))
            self.assertEqual("partial results" in errors, stop != signal.SIGKILL)
            (self.directory / "started").unlink()

    def test_what_only_one_run_could_read_is_refused(self):
        result = execute(["bash", "-c", f"{BIN}/smpi3 run -n 1 --repeat 2 --platform <(echo) {self.program} none"],
                         status=2, cwd=self.directory)
        self.assertIn("is a pipe, which only one run could use", result.stderr)

    def test_no_room_for_the_log(self):
        self.assertIn("needs a temporary file", self.repeat("none", env={"TMPDIR": "/nowhere"}, status=2).stderr)


class Input(Repeated):
    def read(self):
        lines = (self.directory / "read").read_text().splitlines()
        (self.directory / "read").unlink()
        self.runs()
        return [tuple(map(int, line.split())) for line in lines]

    def start(self, stdin, *words, **how):
        subprocess.run([BIN / "smpi3", "run", "-n", "2", "--repeat", "3", self.program, *words], stdin=stdin,
                       cwd=self.directory, timeout=60, check=True, **(how or {"capture_output": True}))

    def test_a_pipe_gives_each_run_the_same(self):
        text = "".join(f"{number}\n" for number in range(50000))
        for kind in KINDS:
            self.repeat("read", 100000, stdin=text, options=["--ranks-as", kind])
            self.assertEqual(self.read(), [(len(text[:end]), sum(text[:end].encode()))
                                           for end in (100000, 200000, 300000)])

    def test_a_file_is_read_from_where_it_stood(self):
        (self.directory / "input").write_bytes(b"skip\1\2\3")
        with open(self.directory / "input", "rb", buffering=0) as file:
            file.seek(4)
            self.start(file, "read", "100")
        self.assertEqual(self.read(), 3 * [(3, 6)])

    def test_a_pipe_or_terminal_that_stays_open_blocks_nothing(self):
        for ends in (os.pipe(), pty.openpty()[::-1]):
            for end in ends:
                self.addCleanup(os.close, end)
            os.write(ends[1], b"ab\n")
            self.start(ends[0], "read", "1")
            self.assertEqual(self.read(), [(1, 97), (2, 97 + 98), (3, 97 + 98 + 10)])

    def test_a_terminal_shows_which_run_it_is(self):
        screen, terminal = pty.openpty()
        self.start(subprocess.DEVNULL, "date", stdout=terminal, stderr=terminal, env={**os.environ, "TERM": "xterm"})
        os.close(terminal)
        self.addCleanup(os.close, screen)
        self.assertIn("run 1 of 3", os.read(screen, 1 << 16).decode())


class Studies(Repeated):
    def study(self, verb, *words):
        result = smpi3(verb, "--json", "out.json", *words, cwd=self.directory)
        result.json = json.loads((self.directory / "out.json").read_text())
        return result

    def test_compare_combines_each_cases_runs(self):
        result = self.study("compare", "-n", 2, "--vary", "node.speed=1,100", "--repeat", 2, self.program, "straggler")
        self.assertEqual(self.runs(), 4)
        for case, speed in zip(result.json["cases"], (1, 100)):
            self.assertTrue(case["combined"])
            self.assert_quiet(case["simulated_seconds"] * speed, 12 * WORK)
            self.assertGreater(case["most_seconds"] * speed, NOISE)
        self.assertIn("it takes 3 runs to rule out the host's noise", result.json["answer"][0])

    def test_compare_takes_the_median_of_runs_that_differ(self):
        result = self.study("compare", "-n", 1, "--case=a:", "--case=b:", "--repeat", 3, self.program, "differ", 3)
        self.assertEqual([round(case["simulated_seconds"]) for case in result.json["cases"]], [3, 4])
        self.assertIn("The runs of a were not combined", result.stdout)

    def test_compare_records_combined_runs(self):
        result = self.study("compare", "-n", 2, "--case=a:", "--case=b:", "--record", "trace", "--repeat", 2,
                            self.program, "straggler")
        self.assertEqual((self.runs(), result.json["cases"][1]["verdict"]), (2, "same"))
        self.assert_quiet(result.json["cases"][0]["simulated_seconds"], 12 * WORK)
        self.assertNotIn("--repeat", result.stdout)

    def test_studies_name_the_noise_of_a_recording(self):
        for compute, has_noise in ("measured", True), ("none", False):
            compared = self.study("compare", "-n", 2, "--case=a:", "--case=b:", "--compute", compute, "--record",
                                  "trace", self.program, "none")
            self.assertEqual("The recording is of one run; --repeat 3" in compared.stdout, has_noise)
            swept = self.study("sweep", "--vary", "network.latency=1us,2us", "trace")
            for result in compared, swept:
                self.assertEqual("noise, which is in no range" in result.stdout, has_noise, result.stdout)

    def test_compare_says_if_the_runs_of_its_recording_differ(self):
        result = self.study("compare", "-n", 1, "--case=a:", "--case=b:", "--record", "trace", "--repeat", 2,
                            self.program, "differ", 2)
        self.assertRegex(result.stdout, "The runs of the recording were not combined, .* MPI_Barrier in run 2")

    def test_sweep_combines_each_point_and_reuses_only_its_like(self):
        words = ["--reuse", "-j", 1, "-n", 2, "--vary", "scene=straggler,none", self.program, "{scene}"]
        result = self.study("sweep", "--repeat", 2, *words)
        self.assert_quiet(result.json["points"][0]["simulated_seconds"], 12 * WORK)
        self.assertIn("2 runs a point, combined burst by burst", result.stdout)
        self.study("sweep", "--repeat", 2, *words)
        self.assertEqual(self.runs(), 4)
        self.study("sweep", *words)
        self.assertEqual(self.runs(), 2)

    def test_sweep_marks_a_point_whose_runs_differ(self):
        result = self.study("sweep", "--repeat", 2, "-n", 1, self.program, "differ", 2)
        self.assertIn("At 1 of 1 points they make different calls", result.stdout)
        self.assertIn("MPI_Barrier in run 2", result.json["points"][0]["difference"])
