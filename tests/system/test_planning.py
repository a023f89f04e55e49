"""`smpi3 compare` and `smpi3 sweep`, on programs whose times are known."""
import csv
import json
import re
import signal
import subprocess

import harness
from harness import smpi3, wait_until


class Study(harness.Case):
    def study(self, verb, *words, **how):
        """PROGRAM among the words stands for the program of scenes."""
        arguments = [harness.build("scenes.c") if word == "PROGRAM" else word for word in words]
        result = smpi3(verb, "--json", "out.json", *arguments, cwd=self.directory, **how)
        if (self.directory / "out.json").exists():
            result.json = json.loads((self.directory / "out.json").read_text())
        return result


class Compare(Study):
    def test_the_change_is_measured_and_traced_to_its_call(self):
        result = self.study("compare", "-n", 2, "--ppn", 1, "--compute", "none", "--vary", "network.latency=1us,101us",
                            "--set", "network.topology=switch", "PROGRAM", "message", 8)
        near, far = result.json["cases"]
        changes = {part["name"]: part["seconds"][1] - part["seconds"][0] for part in result.json["by_call"]}
        self.assertAlmostEqual(changes["MPI_Recv"], 2 * 100e-6 / 2)  # two links, for one rank of two
        self.assertEqual([near["verdict"], far["verdict"]], ["baseline", "slower"])
        for which, case in enumerate((near, far)):
            for parts in (result.json["by_call"], result.json["by_cause"]):
                self.assertAlmostEqual(sum(part["seconds"][which] for part in parts), case["simulated_seconds"], 12)
        self.assertIn("on the critical path, in latency", result.stdout)
        harness.expect_lines(f"""network.latency=1us is the fastest, at 1.0... ms.
            network.latency=101us takes ...% more than network.latency=1us. ...in {max(changes, key=changes.get)} (...
            MPI_Recv ... +100 us""", result.stdout)

    def verdict(self, first, second):
        (self.directory / "times").write_text("".join(f"{a}\n{b}\n" for a, b in zip(first, second)))
        result = self.study("compare", "-n", 1, "--case", "a:", "--case", "b:", "--repeat", len(first),
                            "PROGRAM", "noisy", "times")
        case = result.json["cases"][1]
        self.assertEqual([round(sample) for sample in case["samples"]], second)
        return case["verdict"], round(case["simulated_seconds"]), result.json["answer"][0]

    def test_noise_does_not_pass_for_an_effect(self):
        self.assertEqual(self.verdict([100, 130, 110], [150, 120, 140])[:2], ("within noise", 140))
        self.assertEqual(self.verdict([100, 150, 149], [151, 152, 153])[0], "within noise")
        self.assertIn("No case is clearly the fastest", self.verdict([100], [50])[2])
        self.assertEqual(self.verdict([100, 102, 101], [92, 90, 91]), ("faster", 91, "b is the fastest, at 91 s."))

    def test_measured_compute_is_repeated_by_default(self):
        result = self.study("compare", "-n", "1,2", "PROGRAM", "share", 10)
        self.assertEqual([len(case["samples"]) for case in result.json["cases"]], [5, 5])

    def test_one_recording_serves_every_case_and_lends_them_no_settings(self):
        words = ["-n", 2, "--ppn", 1, "--case", "far: network.latency=1ms", "--case", "near:", "PROGRAM", "message", 8]
        direct = self.study("compare", "--compute", "none", *words).json["cases"]
        replayed = self.study("compare", "--compute", "none", "--record", "trace", *words).json["cases"]
        self.assertEqual(replayed[1]["verdict"], "faster")
        self.assertEqual([case["samples"] for case in replayed], [case["samples"] for case in direct])

        (self.directory / "times").write_text("3\n9\n")
        result = self.study("compare", "--record", "trace", "-n", 1, "--case=a:", "--case=b:",
                            "PROGRAM", "noisy", "times")
        self.assertEqual([(case["verdict"], round(case["simulated_seconds"])) for case in result.json["cases"]],
                         [("baseline", 3), ("same", 3)])
        swept = self.study("sweep", "--vary", "price.node=1,2", "trace").json
        self.assertEqual([round(point["simulated_seconds"]) for point in swept["points"]], [3, 3])
        self.assertFalse(swept["measured"])

    def test_a_failed_case_is_marked_and_is_not_the_baseline(self):
        result = self.study("compare", "--compute", "none", "-n", "4,2,3", "PROGRAM", "fail", "abort", status=1)
        self.assertEqual([case["verdict"] for case in result.json["cases"]][:2], ["failed", "baseline"])
        self.assertRegex(result.stdout, "4 ranks failed: rank 3 at scenes.c")


class Sweep(Study):
    def rows(self):
        with open(self.directory / "out.csv", newline="") as file:
            return list(csv.DictReader(file))

    def started(self):
        path = self.directory / "started"
        return sorted(map(int, path.read_text().split())) if path.exists() else []

    def test_every_combination_is_a_row(self):
        result = self.study("sweep", "--csv", "out.csv", "--compute", "none", "-n", "1..4x2", "--vary", "work=8, 16",
                            "PROGRAM", "share", "{work}")
        self.assertEqual([(row["work"], row["ranks"], round(float(row["simulated_seconds"]))) for row in self.rows()],
                         [(str(work), str(ranks), work // ranks) for work in (8, 16) for ranks in (1, 2, 4)])
        self.assertEqual([point["simulated_seconds"] for point in result.json["points"]],
                         [float(row["simulated_seconds"]) for row in self.rows()])

    def test_lists_as_people_type_them(self):
        for text, expected in [("1KiB .. 5 KiB x 2", ["1024", "2048", "4096"]), (" 7,0..2 ", ["7", "0", "1", "2"]),
                               (r"a\,b,../c", ["a,b", "../c"])]:
            result = self.study("sweep", "-n", 1, "--vary", f"word={text}", "PROGRAM", "none", "{word}")
            self.assertEqual(result.json["axes"][0]["values"], expected)

    def test_the_cheapest_machine_that_meets_the_deadline(self):
        def answer(deadline):
            return self.study("sweep", "--reuse", "--deadline", deadline, "--compute", "none", "--ppn", 1,
                              "-n", "2,4,8", "--set", "network.topology=switch",
                              "--case", "dear: price.node=1000 price.switch=7",
                              "--case", "cheap: price.node=100 price.nic=10 price.cable=1 price.switch=5000",
                              "--case", "unpriced:", "PROGRAM", "share", 8).json["answer"][0]

        self.assertIn("is dear with 4 ranks: it costs 4,007 and takes 2 s", answer("3s"))
        self.assertIn("is cheap with 8 ranks: it costs 5,888 and takes 1 s", answer("1.5s"))
        self.assertEqual(answer("900ms"), "No machine meets the deadline of 900 ms.")

    def test_each_set_of_arguments_has_its_own_answer(self):
        sweep = self.study("sweep", "--deadline", "9500ms", "--compute", "none", "-n", 1, "--vary",
                           "work=10,1,2,3,4,5,6,7,8,9", "PROGRAM", "share", "{work}").json
        self.assertEqual(sweep["answer"][0], "No machine meets the deadline of 9.5 s with work=10.")
        self.assertEqual(sweep["answer"][8], "The table has 2 more sets of arguments.")
        self.assertEqual(sum("chosen" in point for point in sweep["points"]), 9)

    def test_a_machine_is_as_slow_as_its_worst_seed(self):
        (self.directory / "times").write_text("1\n5\n2\n3\n")
        result = self.study("sweep", "-j", 1, "--deadline", "4s", "-n", 1, "--case", "lucky: price.node=1", "--case",
                            "steady: price.node=2", "--vary", "noise.seed=1..2", "PROGRAM", "noisy", "times")
        self.assertIn("is steady: it costs 2 and takes 3 s", result.json["answer"][0])

    def test_failed_points_are_marked_rows(self):
        (self.directory / "hold").touch()
        self.study("sweep", "--csv", "out.csv", "-n", 4, "--wall-limit", "4s", "-j", 5,
                   "--case", "good: scene=share with=1",
                   "--case", "stuck: scene=deadlock with=1", "--case", "status: scene=exit with=3",
                   "--case", "hung: scene=gate with=4", "--case", "small: scene=share with=1 node.cores=1 "
                   "network.topology=torus network.shape=2", "PROGRAM", "{scene}", "{with}", status=1)
        rows = self.rows()
        self.assertEqual([row["status"] for row in rows], ["ok"] + 4 * ["failed"])
        for row, expected in zip(rows[1:], ("deadlock", "status 3", "--wall-limit of 4 s", "nodes")):
            self.assertIn(expected, row["error"])
            self.assertEqual(row["simulated_seconds"], "")

    def test_an_interrupted_sweep_loses_and_repeats_nothing(self):
        words = ["--csv", "out.csv", "-j", "1", "-n", "1..5", str(harness.build("scenes.c")), "gate", "3"]
        for stop in (signal.SIGINT, signal.SIGKILL):
            (self.directory / "hold").touch()
            with subprocess.Popen([harness.BIN / "smpi3", "sweep", *words], cwd=self.directory,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as sweep:
                self.addCleanup(sweep.kill)
                wait_until(lambda: 3 in self.started())
                self.assertIn("another sweep", smpi3("sweep", *words, cwd=self.directory, status=2).stderr)
                sweep.send_signal(stop)
            if stop == signal.SIGKILL:
                self.assertFalse((self.directory / "out.csv").exists())
            else:
                self.assertEqual([row["status"] for row in self.rows()], 2 * ["ok"] + 3 * ["not run"])
            (self.directory / "hold").unlink()
            self.assertIn("2 of 5 points are done", smpi3("sweep", *words, cwd=self.directory).stderr)
            self.assertEqual(self.started(), [1, 2, 3, 3, 4, 5])  # only the point that was cut short began twice
            self.assertEqual([(row["ranks"], row["status"]) for row in self.rows()], [(n, "ok") for n in "12345"])
            for name in ("started", "out.csv"):
                (self.directory / name).unlink()

    def test_reuse_notices_a_changed_platform(self):
        def sweep(ranks, latency):
            (self.directory / "base.ini").write_text(f"[network]\nlatency = {latency}\n")
            self.study("sweep", "--reuse", "--platform", "top.ini", "-n", ranks, "PROGRAM", "gate", 0)
            return self.started()

        (self.directory / "top.ini").write_text("[platform]\nextends = base.ini\n")
        self.assertEqual(sweep("1,2", "1us"), [1, 2])
        self.assertEqual(sweep("1,2,3", "1us"), [1, 2, 3])
        self.assertEqual(sweep("1,2", "2us"), [1, 1, 2, 2, 3])

    def test_reuse_notices_rebuilt_code_wherever_it_is(self):
        def build(program, library):
            (self.directory / "part.c").write_text(f"double part(void) {{ return {library}; }}")
            (self.directory / "app.c").write_text(f"""#include <mpi.h>
                #include <smpi3/hints.h>
                double part(void);
                int main(void) {{ MPI_Init(0, 0); smpi3_compute({program} + part()); return MPI_Finalize(); }}""")
            if library:
                harness.execute("cc -shared -fPIC part.c -o libpart.so".split(), cwd=self.directory)
            if program:
                harness.execute([harness.BIN / "smpi3cc", *"app.c -o app -L. -lpart -Wl,-rpath,$ORIGIN".split()],
                                cwd=self.directory)

        def sweep(command):
            result = self.study("sweep", "--reuse", "--compute", "none", "-n", "1,2", *command.split())
            times = [round(point["simulated_seconds"]) for point in result.json["points"]]
            return times, "done already" in result.stderr

        (self.directory / "wrapper").write_text("#!/bin/sh\nexec ./app\n")
        (self.directory / "wrapper").chmod(0o755)
        for command in "./app", "--ranks-as fibers ./app", "env ./app", "./wrapper":
            with self.subTest(command):
                build(1, 10)
                self.assertEqual(sweep(command), ([11, 11], False))
                self.assertEqual(sweep(command), ([11, 11], True))
                build(None, 20)
                self.assertEqual(sweep(command), ([21, 21], False))
                build(2, None)
                self.assertEqual(sweep(command), ([22, 22], False))

    def test_names_stay_text_in_csv(self):
        names = ['@SUM(1,"2")', "+1+1", "two\nlines; é"]
        self.study("sweep", "--csv", "out.csv", "-n", 1, *(f"--case={name}:" for name in names), "PROGRAM", "share", 1)
        self.assertEqual([row["case"] for row in self.rows()], ["'" + names[0], "'" + names[1], names[2]])

    def test_bad_input_is_refused_before_anything_runs(self):
        for verb, words, expected in [
            ("compare", "-n 2", "at least two cases"),
            ("compare", "-n 1..25", "more than 24"),
            ("compare", "-n 2,4 --record trace", "the same ranks"),
            ("compare", "-n 2 --record trace --case a:ppn=1 --case b:", "a ppn in every case"),
            ("compare", "-n 2,4 --timeline t.json", "--timeline is for a single run"),
            ("sweep", "-n 2,4 --record trace", "--record is for a single run"),
            ("sweep", "--vary nic.rdma=true,false", "number of ranks"),
            ("sweep", "-n 2 --vary nic.rdma=true,maybe", "maybe"),
            ("sweep", "-n 2 --vary nic.rmda=true,false", "rdma"),
            ("sweep", "-n 2 --vary nic.rdma", "KEY=LIST"),
            ("sweep", "-n 2 --vary size=1,2", "holds {size}"),
            ("sweep", "-n 2,,4", "empty value"),
            ("sweep", "-n 2,2", "twice"),
            ("sweep", "-n 2,3 --case a:ranks=4 --case b:", "ranks is varied twice"),
            ("sweep", "-n 2,many", "many"),
            ("sweep", "-n 8..2", "does not rise"),
            ("sweep", "-n 1..8x1", "does not rise"),
            ("sweep", "-n 2 --vary network.latency=1us..5us", "whole numbers or sizes"),
            ("sweep", "-n 1..999999999", "more than 10000"),
            ("sweep", "-n 1..200 --ppn 1..200", "more than 10000"),
            ("sweep", "-n 2 --platform absent.ini", "absent.ini"),
            ("sweep", "-n 2 --deadline 3", "--deadline"),
            ("sweep", "-n 2 --csv absent/out.csv", "cannot write"),
            ("sweep", "-n 2 --csv out.json", "twice"),
        ]:
            with self.subTest(words):
                result = self.study(verb, *words.split(), "PROGRAM", "gate", 0, status=2)
                self.assertRegex(result.stderr, f"^smpi3: .*{re.escape(expected)}.*\n\\Z")
                self.assertEqual(list(self.directory.iterdir()), [])


class Guide(harness.Case):
    def test_choosing_between_three_machines(self):
        harness.run_guide("docs/planning.md")
