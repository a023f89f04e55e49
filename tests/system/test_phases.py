"""Set-up, steps and end, and --steps. The times are those that the program states, or those of running it in full."""
import json
import re

import harness
from test_traces import TraceCase

# The mean step of each shape, in milliseconds, without its messages.
SHAPES = {"plain": 1, "stages": 1, "particles": 1 + 4 / 20 + 20 / 100, "implicit": 1, "marked": 1, "toggled": 1,
          "region": 1, "fields": 1, "levels": 1, "checked_levels": 1, "swelling": 1, "drifting": 1}
# Messages then take well under a microsecond.
FAST = {"network.model": "loggp", "loggp.latency": "20ns", "loggp.overhead": "1ns", "loggp.gap": "1ns",
        "loggp.gap_per_byte": "1ps", "mpi.call_cost": "1ns"}


class Phases(TraceCase):
    def run_steps(self, shape, steps, *options, settings=FAST, **how):
        return harness.run(harness.build("traces/phases.c"), 5, args=[shape, steps], ppn=1, settings=settings,
                           options=options, **how)

    def test_a_run_and_its_replay_have_the_programs_phases(self):
        for shape, step in SHAPES.items():
            with self.subTest(shape):
                steps = 300 if shape in ("particles", "swelling") else 30
                result = self.run_steps(shape, steps, "--record", self.trace)
                phases = result.json["phases"]
                self.assertEqual(phases["steps"], result.stdout.count("step"))
                self.assertAlmostEqual(phases["setup_seconds"], 7e-3, delta=2e-5)
                self.assertAlmostEqual(phases["step_seconds"], step * 1e-3, delta=1e-5)
                self.assertAlmostEqual(phases["end_seconds"], 3e-3, delta=2e-5)
                self.assertEqual(phases["marked"], shape in ("marked", "toggled", "region"))
                self.assertRegex(result.stderr, rf"phases +set-up 7.* ms, {phases['steps']} steps of 1.* ms.*, end 3")
                self.assertEqual(self.replay(self.trace).json["phases"], phases)
                bare = re.sub(r" @\d+$|(?<=^end) .*", "", self.trace.read_text(), flags=re.MULTILINE)
                for key, value in self.replay(self.written(bare)).json["phases"].items():
                    self.assertAlmostEqual(value, phases[key], delta=2e-5, msg=f"{key} without sites")

    def test_phases_are_the_same_however_the_ranks_run(self):
        alone = self.run_steps("particles", 60, "--steps", 45, settings={"placement.nodes": "random"})
        for options in ["--workers", 2], ["--workers", 5], ["--ranks-as", "processes"]:
            other = self.run_steps("particles", 60, "--steps", 45, *options, settings={"placement.nodes": "random"})
            self.assertEqual((other.seconds, other.json["phases"]), (alone.seconds, alone.json["phases"]))

    def test_a_run_of_more_calls_than_are_kept_has_all_its_steps(self):
        phases = self.run_steps("plain", 8000).json["phases"]
        self.assertEqual(phases["steps"], 8000)
        self.assertAlmostEqual(phases["end_seconds"], 3e-3, delta=2e-5)

    def test_a_stopped_recording_gives_the_time_of_any_number_of_steps(self):
        for shape, steps in ("plain", 10), ("stages", 5), ("particles", 230), ("implicit", 16), ("marked", 2), \
                            ("region", 10), ("levels", 3), ("checked_levels", 3), ("fields", 10):
            with self.subTest(shape):
                stopped = self.run_steps(shape, 5000, "--steps", steps, "--record", self.trace, settings={})
                self.assertIn(stopped.stdout.count("step"), range(steps, steps + 3))
                self.assertEqual((stopped.json["ending"], "partial" in stopped.json), ("steps", False))
                self.assertIn("end not reached", stopped.stderr)
                replayed = self.replay(self.trace)
                self.assertEqual(replayed.seconds, stopped.seconds)
                self.assertIn("this replay: the same", replayed.stderr)
                for wanted in steps - 1, 613:
                    direct = self.run_steps(shape, wanted, "--platform", "ethernet", settings={})
                    replayed = self.replay(self.trace, "--steps", wanted, "--platform", "ethernet")
                    self.assertAlmostEqual(replayed.seconds / float(direct.stdout.split()[-1]), 1, delta=0.01)

    def test_a_whole_trace_gives_the_time_of_fewer_or_more_steps_with_the_end(self):
        self.run_steps("particles", 250, "--record", self.trace)
        for wanted in 1, 19, 20, 100, 250, 259, 260, 1000:
            replayed = self.replay(self.trace, "--steps", wanted)
            stated = 7 + wanted + 4 * (wanted // 20) + 20 * (wanted // 100) + 3
            self.assertAlmostEqual(replayed.seconds * 1e3, stated, delta=0.001 * stated)
        self.assertIn("in a cycle of 100", replayed.stderr)

    def test_a_stopped_run_has_the_range_and_the_critical_path_of_a_whole_one(self):
        doubts = {"calibration.low": 0.8, "calibration.high": 1.5}
        whole = self.run_steps("stages", 400, settings=doubts)
        self.run_steps("stages", 400, "--steps", 40, "--record", self.trace, settings=doubts)
        stopped = self.replay(self.trace, "--steps", 400)
        for end in 0, 1:
            margins = [run.json["range_seconds"][end] - run.seconds for run in (whole, stopped)]
            self.assertAlmostEqual(margins[1] / margins[0], 1, delta=0.25)
        on_path = sum(part["seconds"] for part in stopped.json["critical_path"]["parts"])
        self.assertAlmostEqual(on_path / stopped.json["played_seconds"], 1, delta=0.02)

    def test_steps_whose_cycle_does_not_show_are_named(self):
        self.run_steps("particles", 30, "--record", self.trace)
        self.assertIn("no cycle that shows", self.replay(self.trace, "--steps", 100).stderr)

    def test_turns_that_were_taken_for_a_steps_stages_are_named(self):
        for period, steps in (5, 12), (10, 60):
            turns = "".join("burst 1000\nSendrecv - 1 INT 0 0 - 1 INT 0 0 WORLD\n"
                            + "Barrier WORLD\n" * (turn % period == 0) for turn in range(1, 61))
            result = self.replay(self.written(f"smpi3-trace 1\nranks 1\nrank 0\nInit\n{turns}Finalize\nend\n"),
                                 "--steps", 100)
            self.assertEqual(result.json["phases"]["played_steps"], steps)
            self.assertEqual(re.findall(r"has (\d+) turns of an inner loop", result.stderr), ["5"] * (period == 5))

    def test_the_trace_of_a_run_that_was_cut_short_serves_with_steps(self):
        self.run_steps("plain", 1000, "--time-limit", "20ms", "--record", self.trace, status=3)
        self.assertIn("--steps N gives", self.replay(self.trace, status=2).stderr)
        self.assertAlmostEqual(self.replay(self.trace, "--steps", 500).seconds, 507e-3, delta=2e-4)
        self.run_steps("plain", 1000, "--time-limit", "1us", "--record", self.trace, status=3)
        self.assertIn("too few steps", self.replay(self.trace, "--steps", 500, status=3).stderr)

    def test_a_program_without_steps_is_told_so(self):
        trace = self.written("smpi3-trace 1\nranks 1\nrank 0\nInit\nPcontrol\nPcontrol @1\nFinalize\nend\n")
        result = self.replay(trace, "--steps", 5)
        self.assertIn("--steps had no effect", result.stderr)
        self.assertNotIn("phases", result.json)

    def test_the_guide_runs(self):
        harness.run_guide("docs/phases.md")

    def test_compare_takes_steps(self):
        output = self.directory / "comparison.json"
        self.run_steps("plain", 20, "--record", self.trace)
        harness.smpi3("compare", "--steps", 1000, "--ppn", "1,5", "--json", output, self.trace)
        for case in json.loads(output.read_text())["cases"]:
            self.assertAlmostEqual(case["simulated_seconds"], 1.010, delta=0.02)
