"""The range of a prediction, and what may be concluded from it.

Where latency is all but the whole cost of a message, each end of a range must be the time on a machine whose latency is
scaled by that end's factor.
"""
import csv
import json
import re
from pathlib import Path

import harness
from harness import smpi3

LOW, HIGH = 0.5, 2
SITE = f"""[network]
topology = switch
latency = 1ms
[calibration]
low = {LOW}
high = {HIGH}
error = 0.2
nodes = 4
ranks_per_node = 1
bytes = 1KiB
covers = point-to-point, barrier
"""


class Calibrated(harness.Case):
    def setUp(self) -> None:
        self.site = self.write("site.ini", SITE)

    def write(self, name: str, text: str) -> Path:
        (self.directory / name).write_text(text)
        return self.directory / name

    def phases(self, ranks: int, *args: object, **how: object) -> harness.Result:
        return harness.run(harness.build("phases.c"), ranks, args, **{"platform": self.site, "ppn": 1, **how})

    def study(self, verb: str, *words: object) -> harness.Result:
        arguments = [harness.build("phases.c") if word == "PROGRAM" else word for word in words]
        result = smpi3(verb, "--json", "out.json", *arguments, cwd=self.directory)
        result.json = json.loads((self.directory / "out.json").read_text())
        return result


class Runs(Calibrated):
    def test_the_ends_are_the_times_on_faster_and_slower_networks(self) -> None:
        # A message takes 2 ms: hidden by the work at no end, at the low one, at all but the high one, and at all.
        cases = [("overlap", work) for work in (0, 1.5e-3, 3e-3, 9e-3)] + [("relay", 5e-3), ("poll", 5e-3), ("spin", 1)]
        for shape, work in cases:
            with self.subTest(shape=shape, work=work):
                ends = self.phases(4, shape, work, 8).json["range_seconds"]
                for end, factor in zip(ends, (LOW, HIGH)):
                    scaled = self.phases(4, shape, work, 8, settings={"network.latency": f"{factor}ms"})
                    self.assertAlmostEqual(end / scaled.seconds, 1, delta=0.005)

    def test_workers_processes_and_replays_give_the_same_range(self) -> None:
        trace = self.directory / "trace"
        first = self.phases(4, "relay", 5e-3, 2048, options=["--record", trace]).json
        others = [self.phases(4, "relay", 5e-3, 2048, options=options).json
                  for options in (["--workers", 2], ["--ranks-as", "processes"])]
        for other in *others, self.study("replay", trace).json:
            self.assertEqual(other["range_seconds"], first["range_seconds"])
            self.assertEqual(other["calibration"], first["calibration"])

    def test_the_summary_says_what_lies_outside(self) -> None:
        for ranks, args, how, expected in [
                (4, ("relay", 0, 1024), {}, None),
                (8, ("relay", 0, 8), {}, "outside it: 8 nodes (measured: 4)"),
                (4, ("relay", 0, 8), {"ppn": 2}, "outside it: 2 ranks a node (measured: 1)"),
                (4, ("relay", 0, 4096), {}, "outside it: 4 KiB in a call (measured: 1 KiB)"),
                (4, ("igather", 0, 1024), {}, "outside it: gather (not measured)"),
                (4, ("put", 0, 2048), {}, "outside it: 2 KiB in a call (measured: 1 KiB), one-sided (not measured)"),
                (4, ("relay", 0, 8), {"settings": {"placement.buffers": "gpu", "node.gpus": 1}},
                 "outside it: gpu (not measured); changed since: node.gpus"),
                (4, ("relay", 0, 8), {"platform": "ethernet"},
                 "none: the platform is not calibrated, so its error is unknown")]:
            with self.subTest(expected):
                lines = [line.split(None, 1) for line in self.phases(ranks, *args, **how).stderr.splitlines()]
                self.assertEqual(dict(lines).get("calibration"), expected)

    def test_a_replay_of_measured_bursts_says_that_its_range_lacks_their_noise(self) -> None:
        for compute, replayed, expected in ("measured", "measured", True), ("measured", "none", False), \
                                           ("none", "measured", False):
            self.phases(2, "relay", 1e-3, 8, compute=compute, options=["--record", self.directory / "trace"])
            summary = self.study("replay", "--compute", replayed, "trace").stderr
            self.assertEqual("that of the recording is not in the range" in summary, expected, summary)

    def test_changes_are_followed_through_files_and_copies(self) -> None:
        def calibration(platform: Path, **settings: object) -> dict:
            return self.phases(2, "relay", 0, 8, 1, platform=platform, settings=settings).json["calibration"]

        same = {"network.latency": "1000us", "price.node": 5, "node.speed": 2, "network.shape": 9}
        self.assertEqual(calibration(self.site, **same)["changed"], [])
        wide = self.write("wide.ini", "extends = site.ini\nnetwork.bandwidth = 1Tb/s\n")
        both = ["network.bandwidth", "nic.rdma"]
        self.assertEqual(calibration(wide, **{"nic.rdma": "false"})["changed"], both)
        copy = self.write("copy.ini", smpi3("describe", wide, "--set", "nic.rdma=false").stdout)
        self.assertEqual(calibration(copy)["changed"], both)
        anew = self.write("anew.ini", "extends = copy.ini\nnic.rdma = true\ncalibration.nodes = 8\nnic.latency = 1us\n")
        self.assertEqual(calibration(anew), {"source": str(anew), "outside": [], "changed": []})

    def test_bad_keys_are_refused(self) -> None:
        for setting, expected in [("low=3", "calibration.low, 3, is above"), ("high=0", "must be given together"),
                                  ("covers=bcast, alreduce", "did you mean 'allreduce'")]:
            self.assertIn(expected, smpi3("describe", self.site, "--set", f"calibration.{setting}", status=2).stderr)

    def test_a_benchmark_is_all_communication(self) -> None:
        bench = self.study("bench", "barrier", "auto", "-n", "4,8", "--ppn", 1, "--platform", self.site).json
        for result, outside in zip(bench["results"], ([], ["8 nodes (measured: 4)"])):
            self.assertEqual(result["range_seconds"], [LOW * result["seconds"], HIGH * result["seconds"]])
            self.assertEqual(result["calibration"]["outside"], outside)

    def test_a_benchmark_says_how_far_to_trust_it(self) -> None:
        words = ["bench", "barrier", "auto", "-n", 8, "--ppn", 1]
        self.assertRegex(smpi3(*words).stderr, r"^smpi3: .* calibrated, so the error of these times is unknown.\n$")
        self.assertRegex(smpi3(*words, "--platform", self.site).stderr,
                         rf"^smpi3: .* from {1 - LOW:.0%} less to {HIGH - 1:.0%} more.*8 nodes \(measured: 4\).*\n$")

    def test_each_job_of_a_mix_has_its_own(self) -> None:
        program = harness.build("phases.c")
        self.write("mix.ini", f"[talk]\nprogram = {program} relay 0 8\nranks = 2\nstart = 1s\n"
                              f"[work]\nprogram = {program} overlap 1 8\nranks = 2\n")
        result = self.study("mix", "--platform", self.site, "--ppn", 1, "--compute", "none", "mix.ini")
        for job, factors in zip(result.json["jobs"], ((LOW, HIGH), (1, 1))):
            for end, factor in zip(job["range_seconds"], factors):
                self.assertAlmostEqual(end / job["seconds"], factor, delta=0.002)

    def test_the_guide(self) -> None:
        harness.run_guide("docs/results.md")


class Winners(Calibrated):
    def answers(self, *words: object) -> tuple[str, bool]:
        """The second case's verdict, and whether a sweep names a winner."""
        words = ("--compute", "none", "--ppn", 1, *words)
        comparison, sweep = self.study("compare", *words).json, self.study("sweep", *words).json
        for case, point in zip(comparison["cases"], sweep["points"]):
            self.assertEqual(case["range_seconds"], case["run"]["range_seconds"])
            self.assertEqual(point["range_seconds"], case["range_seconds"])
        names_one = sweep["answer"][0].startswith("The fastest is")
        self.assertEqual(" is the fastest" in comparison["answer"][0], names_one)
        return comparison["cases"][1]["verdict"], names_one

    def test_a_shared_error_hides_no_difference(self) -> None:
        self.write("near.ini", "extends = site.ini\nnetwork.latency = 0.95ms\n")
        for words in ("--vary", "network.latency=1ms,0.95ms"), ("--platform", "near.ini"):
            self.assertEqual(self.answers("-n", 2, "--platform", "site.ini", *words, "PROGRAM", "relay", 1, 8),
                             ("faster", True))

    def test_two_calibrations_need_ranges_that_lie_apart(self) -> None:
        for latency, expected in ("0.3ms", ("within error", False)), ("0.2ms", ("faster", True)):
            self.write("other.ini", SITE.replace("1ms", latency))
            self.assertEqual(self.answers("-n", 2, "--platform", "site.ini", "--platform", "other.ini", "PROGRAM",
                                          "relay", 1, 8), expected)

    def test_a_shared_error_can_turn_the_order(self) -> None:
        # Four ranks save a quarter of the work, and pay 2 ms for the barrier's second round: 1 to 4 ms at the ends.
        for work, expected in (12e-3, ("within error", False)), (20e-3, ("faster", True)), (3e-3, ("slower", True)):
            self.assertEqual(self.answers("-n", "2,4", "--platform", "site.ini", "PROGRAM", "share", work, 8), expected)

    def test_equal_times_have_no_winner_however_they_round(self) -> None:
        self.write("odd.ini", SITE.replace(f"high = {HIGH}", "high = 2.32"))
        steps = ",".join(map(str, range(3, 9)))
        sweep = self.study("sweep", "-n", 2, "--ppn", 1, "--compute", "none", "--platform", "odd.ini", "--vary",
                           f"steps={steps}", "--vary", "price.node=1,2", "PROGRAM", "relay", 0, 8, "{steps}").json
        self.assertEqual([sentence.split(":")[0] for sentence in sweep["answer"]],
                         6 * ["No machine is clearly the fastest"])

    def test_other_algorithms_or_ranks_have_an_error_of_their_own(self) -> None:
        # On 4 ranks both barriers have two rounds, and differ by overheads. On 16 they have four and two.
        vary = ("--platform", "site.ini", "--vary", "collectives.barrier=dissemination,linear", "PROGRAM")
        self.assertEqual(self.answers("-n", 4, *vary, "share", 0, 8), ("within error", False))
        self.assertEqual(self.answers("-n", 16, *vary, "share", 0, 8), ("faster", True))
        # Four ranks pay 2 ms for a second round, and save 1.5 ms. The median error on their 4 ms is 0.8 ms.
        self.write("narrow.ini", SITE.replace(f"low = {LOW}", "low = 0.9"))
        self.assertEqual(self.answers("-n", "2,4", "--platform", "narrow.ini", "PROGRAM", "share", 6e-3, 8),
                         ("within error", False))

    def test_the_error_of_the_calls_that_are_alike_stays_shared(self) -> None:
        # The barriers differ by 4 ms of their 8, after 100 ms of messages that are the same in both.
        relay = 25 * "Send - 8 BYTE 1 0 WORLD\nRecv - 8 BYTE 1 0 WORLD\n"
        answer = 25 * "Recv - 8 BYTE 0 0 WORLD\nSend - 8 BYTE 0 0 WORLD\n"
        ranks = [f"rank {rank}\nInit\nBarrier WORLD\n{[relay, answer][rank] if rank < 2 else ''}Finalize\n"
                 for rank in range(16)]
        self.write("mixed.trace", f"smpi3-trace 1\nranks 16\n{''.join(ranks)}end\n")
        self.assertEqual(self.answers("--platform", "site.ini", "--vary", "collectives.barrier=dissemination,linear",
                                      "mixed.trace"), ("faster", True))

    def test_measured_compute_has_both_ranges(self) -> None:
        for steps in (), ("--steps", 1000):
            result = self.study("compare", "-n", 2, "--ppn", 1, "--platform", "site.ini", "--repeat", 3, *steps,
                                "--vary", "network.latency=1s,0.9s", "PROGRAM", "relay", 0, 8, 10000 if steps else 20)
            case = result.json["cases"][1]
            self.assertEqual(case["verdict"], "faster")
            for key, factors in ("range_seconds", (LOW, HIGH)), ("noise_range_seconds", (1, 1)):
                for end, factor in zip(case[key], factors):
                    self.assertAlmostEqual(end / case["simulated_seconds"], factor, delta=0.002)

    def reported(self, *names: str) -> dict:
        smpi3("report", "-o", "both.html", *names, cwd=self.directory)
        return json.loads(re.search('application/json">(.*?)</script>', (self.directory / "both.html").read_text())[1])

    def test_runs_that_share_a_page_keep_their_ranges(self) -> None:
        run = self.phases(2, "relay", 0, 8, compute="measured").json
        # In whole picoseconds, as smpi3 writes them.
        ranges = [[round(factor * run["simulated_seconds"], 12) for factor in (0.25, high)] for high in (3, 4)]
        for name, ends in zip("ab", ranges):
            self.write(name, json.dumps({**run, "range_seconds": ends}))
        self.assertEqual([case["range_seconds"] for case in self.reported("a", "b")["cases"]], ranges)

    def test_replays_of_one_trace_share_its_noise(self) -> None:
        for trace in "one", "other":
            self.phases(2, "relay", 0, 8, compute="measured", options=["--record", self.directory / trace])
        for name, trace, latency in ("a", "one", "1ms"), ("b", "one", "0.1ms"), ("c", "other", "0.1ms"):
            smpi3("replay", "--json", name, "--set", f"network.latency={latency}", trace, cwd=self.directory)
        self.assertEqual([self.reported("a", name)["cases"][1]["verdict"] for name in "bc"],
                         ["faster", "noise unknown"])

    def test_an_unknown_error_makes_no_safe_choice(self) -> None:
        result = self.study("sweep", "-n", 2, "--ppn", 1, "--compute", "none", "--deadline", "100ms", "--platform",
                            self.write("cheap.ini", SITE + "[price]\nnode = 1\n"), "--platform", "default", "PROGRAM",
                            "relay", 0, 8)
        harness.expect_lines("""But its range reaches 16... ms, so it may miss the deadline. So may every other.
            For 1 of 2 times the platform (default) is not calibrated...""", result.stdout)

    def test_the_largest_excess_is_quoted(self) -> None:
        result = self.study("sweep", "-n", "8,6", "--ppn", 1, "--compute", "none", "--platform", "site.ini", "PROGRAM",
                            "share", 0, 8)
        self.assertIn("outside it: 8 nodes (measured: 4)", result.stdout)

    def test_a_deadline_within_the_range_is_doubted(self) -> None:
        result = self.study("sweep", "-n", 2, "--ppn", 1, "--compute", "none", "--platform", "site.ini",
                            "--csv", "out.csv", "--deadline", "100ms", "--case", "cheap: price.node=1", "--case",
                            "dear: price.node=2 network.latency=0.5ms", "PROGRAM", "relay", 0, 8)
        harness.expect_lines("""The cheapest machine that meets the deadline of 100 ms is cheap...
            But its range reaches 16... ms, so it may miss the deadline. ... whole range is dear.""", result.stdout)
        with open(self.directory / "out.csv", newline="") as file:
            self.assertEqual([[float(row["low_seconds"]), float(row["high_seconds"])] for row in csv.DictReader(file)],
                             [point["range_seconds"] for point in result.json["points"]])
