"""`smpi3 verify`, `bench` and `tune`."""
import csv
import json
import re
import shutil
import unittest

from harness import ROOT, Case, build, execute, set_options, smpi3

# With g = L and no overhead, LogGP is the textbooks' model: a message of n bytes holds both its ports for A + B n.
A, B, C = 999e-9, 1e-9, 0.5e-9
TEXTBOOK = {"network.model": "loggp", "loggp.latency": "1us", "loggp.gap": "1us", "loggp.overhead": "0ns",
            "loggp.gap_per_byte": "1ns", "node.reduce_bandwidth": "2GB/s", "node.copy_bandwidth": "unlimited",
            "mpi.call_cost": "0ns", "mpi.eager_limit": "1GiB"}
# LogGOPSim's defaults.
LOGGOPS = {**TEXTBOOK, "loggp.latency": "2500ns", "loggp.overhead": "1500ns", "loggp.gap_per_byte": "6ns",
           "node.reduce_bandwidth": "1GB/s", "node.copy_bandwidth": "1GB/s"}


class WorkbenchCase(Case):
    def bench(self, *arguments, settings=None, ppn=1):
        path = self.directory / "bench.json"
        smpi3("bench", *arguments, "--ppn", ppn, "--json", path, *set_options(settings))
        return json.loads(path.read_text())["results"]


class Verify(Case):
    def assert_all_proved(self, *arguments):
        lines = smpi3("verify", *arguments, timeout=600).stdout.splitlines()
        self.assertEqual([line for line in lines if not line.startswith("proved")], [])
        return lines

    def test_every_algorithm_on_up_to_65_ranks(self):
        self.assertEqual(len(self.assert_all_proved("-n", "1..65", "--cases", 2)),
                         len(smpi3("verify", "--list").stdout.splitlines()))

    def test_every_case_on_few_ranks(self):
        self.assert_all_proved("-n", "1..6", "--cases", "all")

    def test_large_odd_counts(self):
        self.assert_all_proved("-n", "128,193", "--cases", 1)
        self.assert_all_proved("allreduce", "recursive-doubling", "rabenseifner", "double-binary", "k-nomial",
                               "node-aware", "-n", "1025,2049", "--cases", 2, "--sizes", 400)

    def test_each_fault_is_caught_in_its_smallest_case(self):
        report = smpi3("verify", "--plugin", build("broken_collectives.c", "-shared", "-fPIC"), "--cases", 8, status=1)
        found = dict(re.findall(r"smallest case: (\S+) on (.*\n.*)", report.stdout))
        expected = {
            "dropped-block": r"5 ranks, 4 bytes\n  output\[4..8\) of rank 0, which no step writes",
            "double-contribution": r"3 ranks.*\n.*rank 0, step 9 .* holds the input of rank 0 twice",
            "missing-contribution": r"2 ranks.*\n.*lacks the input of rank 1",
            "swapped-operands": r"2 ranks.*does not commute\n.*step 5 .* puts rank 1 just before rank 0",
            "own-grouping": r"3 ranks.*\n.*rank 1, step 8 .* grouped otherwise than at rank 0",
            "wrong-when-large": r"2 ranks, 1048588 bytes.*\n.*twice",
            "missing-dependency": r"3 ranks.*\n  rank 1, step 2 \(send .* does not wait for rank 1, step 1 \(receive",
            "cycle": r"2 ranks.*\n  deadlock: rank 0, step 2 \(send .* rank 1, step 2 \(send",
            "extra-message": r"4 ranks, root 2.*\n  rank 3, step 3 .* is unmatched",
            "short-message": r"2 ranks.*\n.*of another size",
            "out-of-bounds": r"2 ranks.*\n  rank 0, step 1 uses input\[1..5\)",
            "wrong-block": r"2 ranks.*\n.*comes from offset 4 of the input, and not from 0",
            "leaky-barrier": r"2 ranks\n  rank 1 may leave, after step 1, before rank 0 has entered"}
        self.assertEqual(found.keys(), expected.keys())
        for name, pattern in expected.items():
            self.assertRegex(found[name], "^" + pattern)

    def test_a_crash_names_its_case(self):
        source = self.directory / "crash.c"
        source.write_text("#include <smpi3/collective.h>\nstatic void f(const Smpi3Call *call) {"
                          "smpi3_scratch(call, call->neighbors->source_count); }\n"
                          'SMPI3_ALGORITHMS({"crash", SMPI3_BCAST, f});')
        result = smpi3("verify", "--plugin", build(source, "-shared", "-fPIC"), status=1)
        self.assertIn("crashed (Segmentation fault)\n  case: crash on 2 ranks, root 0", result.stdout)

    def test_nothing_is_proved_by_no_cases(self):
        self.assertIn("OPEN", smpi3("verify", "allgather", "neighbor-exchange", "-n", "3,5", status=1).stdout)


class Bench(WorkbenchCase):
    def test_times_equal_the_textbook_formulas(self):
        """As in Thakur, Rabenseifner and Gropp (2005). n is the vector, or all blocks together."""
        p, log, n = 64, 6, 65536
        part = n * (p - 1) / p
        for collective, algorithm, size, formula in [
                ("barrier", "dissemination", 0, log * 1e-6),
                ("bcast", "linear", n, (p - 1) * (A + n * B)),
                ("bcast", "binomial", n, log * (A + n * B)),
                ("bcast", "k-nomial(radix=4)", n, 3 * 3 * (A + n * B)),
                ("bcast", "chain(segment=4KiB)", n, (p + 16 - 2) * (A + 4096 * B)),
                ("bcast", "scatter-allgather", n, 2 * log * A + 2 * part * B),
                ("bcast", "scatter-ring", n, (log + p - 1) * A + 2 * part * B),
                ("scatter", "binomial", n // p, log * A + part * B),
                ("gather", "binomial", n // p, log * A + part * B),
                ("reduce", "binomial", n, log * (A + n * B + n * C)),
                ("reduce", "rabenseifner", n, 2 * log * A + part * (2 * B + C)),
                ("allreduce", "recursive-doubling", n, log * (A + n * B + n * C)),
                ("allreduce", "rabenseifner", n, 2 * log * A + part * (2 * B + C)),
                ("allreduce", "ring", n, 2 * (p - 1) * A + part * (2 * B + C)),
                ("allgather", "recursive-doubling", n // p, log * A + part * B),
                ("allgather", "bruck", n // p, log * A + part * B),
                ("allgather", "ring", n // p, (p - 1) * A + part * B),
                ("allgather", "neighbor-exchange", n // p, p / 2 * A + part * B),
                ("alltoall", "pairwise", n // p, (p - 1) * A + part * B),
                ("alltoall", "bruck", n // p, log * (A + n / 2 * B)),
                ("reduce_scatter", "recursive-halving", n // p, log * A + part * (B + C)),
                ("reduce_scatter", "pairwise", n // p, (p - 1) * A + part * (B + C))]:
            with self.subTest(collective=collective, algorithm=algorithm):
                [result] = self.bench(collective, algorithm, "-n", p, "--sizes", size, settings=TEXTBOOK)
                self.assertAlmostEqual(result["seconds"], formula, delta=1e-12)

    def test_the_mean_the_step_cost_and_iterations(self):
        [chain] = self.bench("bcast", "chain", "-n", 4, "--sizes", 1, settings=TEXTBOOK)
        self.assertAlmostEqual(chain["mean_seconds"], (0 + 1 + 2 + 3) / 4 * 1e-6, delta=1e-12)
        # A round pays for a send and then for a receive, and the message takes 1 us.
        [costly] = self.bench("barrier", "dissemination", "-n", 8, "--iterations", 5,
                              settings={**TEXTBOOK, "collectives.step_cost": "100ns"})
        self.assertAlmostEqual(costly["seconds"], 3 * 1.2e-6, delta=1e-12)

    def test_overlap_needs_someone_to_make_progress(self):
        arguments = "iallreduce", "recursive-doubling", "-n", 16, "--sizes", 8
        [polling] = self.bench(*arguments, settings=TEXTBOOK)
        [thread] = self.bench(*arguments, settings={**TEXTBOOK, "mpi.progress": "thread"})
        self.assertAlmostEqual(polling["overlap"], 1 / 4, delta=0.02)
        self.assertGreater(thread["overlap"], 0.8)

    def test_size_only_payloads_take_no_memory(self):
        [result] = self.bench("alltoall", "pairwise", "-n", 32, "--sizes", "64GiB", settings=TEXTBOOK)
        self.assertGreater(result["seconds"], 31 * 2**36 * B)

    def test_every_collective_can_be_timed(self):
        for collective in sorted({line.split(":")[0] for line in smpi3("verify", "--list").stdout.splitlines()}):
            [result] = self.bench(collective, "auto", "-n", 12, "--sizes", 64, "--root", 5, ppn=4)
            self.assertGreater(result["seconds"], 0, collective)

    def test_csv_says_why_an_algorithm_was_skipped(self):
        path = self.directory / "results.csv"
        smpi3("bench", "allgather", "neighbor-exchange", "-n", "3,4", "--sizes", "1KiB", "--csv", path)
        odd, even = csv.DictReader(path.read_text().splitlines())
        self.assertEqual((odd["seconds"], odd["note"]), ("", "needs an even number of ranks"))
        self.assertEqual((even["ranks"], even["bytes"], float(even["seconds"]) > 0), ("4", "1024", True))

    def test_goal_has_the_schedule(self):
        path = self.directory / "schedule.goal"
        self.bench("allreduce", "recursive-doubling", "-n", 4, "--sizes", 8, "--goal", path, settings=LOGGOPS)
        self.assertIn("rank 2 {\ns1: recv 8b from 3 tag 0\ns2: send 8b to 3 tag 0\n"
                      "f2: calc 0\nf2 requires s1\nf2 requires s2\ns3: calc 8\ns3 requires f2\n"
                      "s4: recv 8b from 0 tag 0\ns4 requires s3\ns5: send 8b to 0 tag 0\ns5 requires s3\n",
                      path.read_text())

    def test_times_equal_those_of_loggopsim(self):
        """The nanoseconds are what LogGOPSim 76451de printed for the GOAL files of these commands."""
        for collective, algorithm, nanoseconds in [
                ("barrier", "dissemination", 22000), ("bcast", "binomial", 120280), ("scatter", "k-nomial", 383604),
                ("allreduce", "rabenseifner", 93872), ("allreduce", "ring", 214740), ("allgather", "bruck", 460248),
                ("alltoall", "bruck", 1201624), ("scan", "recursive-doubling", 148952)]:
            [result] = self.bench(collective, algorithm, "-n", 16, "--sizes", 4096, settings=LOGGOPS)
            self.assertEqual(round(result["seconds"] * 1e9), nanoseconds, (collective, algorithm))

    def test_graphviz_joins_each_send_to_its_receive(self):
        path = self.directory / "schedule.dot"
        self.bench("bcast", "binomial", "-n", 4, "--sizes", 8, "--graphviz", path)
        self.assertEqual(re.findall(r"(\w+) -> (\w+) \[", path.read_text()),
                         [("r0s1", "r2s1"), ("r0s2", "r1s1"), ("r2s2", "r3s1")])

    def test_a_rank_that_has_ended_still_gives_its_receipts(self):
        """The root has the last of 15 messages before the request for its receipt, which queues behind it."""
        slow = {"network.topology": "switch", "network.latency": "1ms", "nic.message_rate": "0.1M/s"}
        [result] = self.bench("gather", "linear", "-n", 16, "--sizes", 64, settings={**slow, "mpi.buffered_limit": 8})
        self.assertAlmostEqual(result["seconds"], 4 * 1e-3, delta=0.5e-3)

    def test_a_warning_is_given_once_for_all_trials(self):
        result = smpi3("bench", "ibarrier", "-n", "2,3", "--set", "loggp.latency=1us")
        self.assertEqual(result.stderr.count("loggp.latency (--set) has no effect"), 1)

    def test_bad_arguments(self):
        for arguments, message in [
                (["alreduce", "-n", 2], "did you mean 'allreduce'"), (["bcast", "-n", 0], "-n: 0 is not from 1"),
                (["bcast", "ring", "-n", 2], "bcast has no algorithm 'ring'"),
                (["bcast", "-n", 2, "--root", 2], "--root"),
                (["bcast", "binomial(radix=3)", "-n", 2], "binomial has no parameter 'radix'; it has window, segment"),
                (["bcast", "-n", 2, "--goal", self.directory / "all.goal"], "one algorithm"),
                (["alltoall", "-n", 100000, "--sizes", "1TiB"], "the largest size times")]:
            self.assertIn(message, smpi3("bench", *arguments, status=2).stderr)


class Tune(WorkbenchCase):
    # Only bytes cost time, so algorithms that cut the data finely win where the libraries would not use them.
    SLOW_LINKS = {**TEXTBOOK, "loggp.latency": "1ns", "loggp.gap": "1ns", "loggp.gap_per_byte": "100ns"}

    def export(self, option, ranks, *collectives):
        path = self.directory / "tuned"
        smpi3("tune", *collectives, "-n", ranks, "--sizes", "8,96", "--ppn", 1, option, path,
              *set_options(self.SLOW_LINKS))
        return path

    def compile(self, compiler, source):
        program = self.directory / source.split("/")[-1].removesuffix(".c")
        execute([compiler, f"-I{ROOT}/tests/programs", ROOT / source, "-o", program])
        return program

    def test_the_rules_give_the_best_time_at_each_point(self):
        rules, points = self.directory / "tuned.rules", ["allgather", "-n", "6,16", "--sizes", "8,1MiB"]
        smpi3("tune", *points, "--ppn", 2, "--rules", rules)
        results = self.bench(*points, settings={"collectives.rules": rules}, ppn=2)
        tuned = {(each["ranks"], each["bytes"]): each for each in results if each["algorithm"] == "auto"}
        self.assertGreater(len({each["note"] for each in tuned.values()}), 1)
        for each in results:
            if "seconds" in each:
                self.assertLessEqual(tuned[each["ranks"], each["bytes"]]["seconds"], each["seconds"], each)

    def rules(self, *arguments, settings=TEXTBOOK, ppn=1):
        printed = smpi3("tune", *arguments, "--ppn", ppn, *set_options(settings)).stdout
        return [line.split("#")[0].split() for line in printed.splitlines()[4:]]

    def test_bisection_finds_where_the_formulas_cross(self):
        """On 16 ranks: 4 (A + (B + C) n) against 8 A + 15/16 (2 B + C) n."""
        short, long = self.rules("allreduce", "-n", 16, "--sizes", "8,1MiB",
                                 "--candidates", "recursive-doubling,rabenseifner")
        self.assertEqual((short[1], long[1]), ("recursive-doubling", "rabenseifner"))
        crossing = 4 * A / (4 * (B + C) - 15 / 16 * (2 * B + C))
        self.assertAlmostEqual(int(long[0].removeprefix("bytes>=")) / crossing, 1, delta=0.1)

    def test_a_parameter_is_searched_unless_it_is_set(self):
        """A chain of 18 ranks takes (16 + n / s) (A + B s), which is least at s = sqrt(n A / 16 B): 32 KiB here."""
        point = ["bcast", "-n", 18, "--sizes", "16MiB", "--candidates"]
        [[searched]] = self.rules(*point, "chain(radix=1,window=1)")
        self.assertIn("segment=32KiB", searched)
        [[held]] = self.rules(*point, "chain(segment=1MiB)")
        self.assertIn("segment=1024KiB", held)

    def test_stages_are_searched(self):
        """Without overheads or gaps, a leader serves all the others at once."""
        free = {**TEXTBOOK, "loggp.gap": "0ns"}
        [[rule]] = self.rules("bcast", "-n", 32, "--sizes", 1, "--candidates", "node-aware", settings=free, ppn=4)
        [result] = self.bench("bcast", rule, "-n", 32, "--sizes", 1, settings=free, ppn=4)
        self.assertAlmostEqual(result["seconds"], 2e-6, delta=1e-8)

    def test_no_rule_names_a_stage_that_cannot_run(self):
        result = smpi3("tune", "allreduce", "-n", 12, "--ppn", 4, "--sizes", "8,64KiB", "--candidates", "node-aware")
        self.assertNotIn("cannot serve", result.stderr)
        self.assertNotRegex(result.stdout, "switches|nccl")
        self.assertIn("has a stage that fails", smpi3("tune", "allreduce", "-n", 12, "--ppn", 4, "--sizes", 8,
                                                      "--candidates", "node-aware(across=switches)", status=2).stderr)

    def test_bad_candidates(self):
        for words, message in [(["bcast", "--candidates", "binomal"], "bcast has no algorithm 'binomal'"),
                               (["bcast", "barrier", "--candidates", "ring"], "no algorithm for bcast"),
                               (["bcast", "--candidates", "auto"], "no algorithm that a rule could choose"),
                               (["allgather", "--candidates", "neighbor-exchange"], "needs an even number of ranks")]:
            self.assertIn(message, smpi3("tune", "-n", 3, *words, status=2).stderr)

    @unittest.skipUnless(shutil.which("mpiexec.mpich"), "MPICH is not installed")
    def test_mpich_follows_the_file(self):
        tuned = {"MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE": str(self.export("--mpich", "3,4"))}
        scenes = ["mpiexec.mpich", "-n", 3, self.compile("mpicc.mpich", "tests/system/programs/collective_scenes.c"),
                  "operands"]
        self.assertEqual(execute(scenes).stdout.split()[1], "72")
        self.assertEqual(execute(scenes, env=tuned).stdout.split()[1], "24")
        everything = self.compile("mpicc.mpich", "tests/programs/coll/every-collective-in-every-form.c")
        self.assertEqual(execute(["mpiexec.mpich", "-n", 4, everything], env=tuned).stdout, "ok\n")

    def test_open_mpis_file_outranks_han_and_holds_trees_as_open_mpi_runs_them(self):
        path = self.directory / "openmpi.rules"
        smpi3("tune", "bcast", "-n", 8, "--sizes", "8,32KiB", "--ppn", 1, "--openmpi", path)
        self.assertGreater(int(re.search(r"# Use: .*coll_tuned_priority (\d+)", path.read_text())[1]), 35)
        for text in re.findall(r"^\d+ \d+ \d+ \d+ # (.*)", path.read_text(), re.MULTILINE) or [""]:
            self.assertRegex(text, r"nomial.*window=all|^(linear|chain|binary|scatter-)(?!.*window)")

    @unittest.skipUnless(shutil.which("mpicc.openmpi"), "Open MPI is not installed")
    def test_open_mpi_follows_the_file(self):
        if execute(["mpicc.openmpi", "-E", "-include", "mpi.h", "-xc", "/dev/null"], status=None).status != 0:
            self.skipTest("Open MPI's headers are not installed")
        launch = ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", 4, "--mca", "pml", "ob1",
                  "--mca", "btl", "self,vader"]
        rules = self.export("--openmpi", "2,4")
        tuned = re.search(r"# Use: (.*) FILE", rules.read_text())[1].split() + [rules]
        scenes = [self.compile("mpicc.openmpi", "tests/system/programs/collective_scenes.c"), "operands"]
        self.assertEqual(execute(launch + scenes).stdout.split()[0], "24")
        self.assertIn(execute(launch + tuned + scenes).stdout.split()[0], ("6", "12"))
