"""A run that is split among workers or hosts gives what one worker gives.

SMPI3_SEEDS=FIRST-LAST tries other random programs and machines than the usual ones.
"""
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from test_check import FAULTS
from test_fortran import needs_fortran
from test_random_hardware import random_machine

KINDS = ("fibers", "processes")


class Split(harness.Case):
    """The cases, for either way of splitting."""
    parts = 3

    def command(self, parts):
        return [harness.BIN / "smpi3", "run", "--workers", parts]

    def observe(self, parts, program, ranks, args, options=(), compute="none", **how):
        """All that the user gets, but for what is said of the host and where the host put buffers."""
        directory = Path(tempfile.mkdtemp(dir=self.directory))
        command = self.command(parts) if parts > 1 else Workers.command(self, 1)
        result = harness.execute([*command, "-q", "-n", ranks, "--compute", compute, "--json", "run.json", "--record",
                                  "run.trace", *options, program, *args], cwd=directory, **{"status": None, **how})
        document = json.loads((directory / "run.json").read_text())
        self.host = document.pop("host")
        trace = re.sub(r"0x\w+|^end \w+$", "", (directory / "run.trace").read_text(), flags=re.MULTILINE)
        return {"status": result.status, "output": result.stdout, "errors": result.stderr, "trace": trace, **document}

    def expect_same(self, *what, only=None, **how):
        one, several = self.observe(1, *what, **how), self.observe(self.parts, *what, **how)
        self.assertEqual(self.host["workers"], self.parts)
        for key in only or one.keys() | several.keys():
            self.assertEqual(one[key], several[key], key)
        return one

    def scene(self, name, *options, kind="fibers", **how):
        return self.expect_same(harness.build("split_scenes.c"), 12, [name],
                                ["--ppn", 2, "--ranks-as", kind, *options], **how)

    def test_random_programs_on_random_machines(self):
        first, last = map(int, os.environ.get("SMPI3_SEEDS", f"1-{self.parts ** 2}").split("-"))
        for seed in range(first, last + 1):
            dice = random.Random(seed)
            machine = random_machine(dice)
            machine["settings"].update({
                "network.model": dice.choice(["packet", "packet", "loggp"]),
                "nic.registration": "each-time",  # the cache goes by the host's addresses
                "placement.nodes": dice.choice(["block", "cyclic", "random"]),
                "noise.background_load": dice.choice([0, 0.3]), "noise.os_period": "20us", "noise.os_duration": "1us"})
            options = [*harness.set_options(machine["settings"]), *machine["options"], "--ppn", dice.choice([1, 2]),
                       "--ranks-as", dice.choice(KINDS)]
            with self.subTest(seed=seed, options=options):
                run = self.expect_same(harness.build("random_program.c"), dice.randrange(6, 13), [seed], options)
                self.assertTrue(run["output"].endswith("ok\n"))

    def test_reductions_in_the_switches_with_too_few_places(self):
        settings = {"network.offload": "reduce", "network.offload_groups": 1, "network.radix": 4}
        for kind in KINDS:
            run = self.expect_same(harness.build("tests/programs/offload/offloaded-collectives.c"), 4, [],
                                   ["--ppn", 1, "--ranks-as", kind, *harness.set_options(settings)])
            self.assertGreater(run["hardware"]["busiest_seconds"]["switch"], 0)

    def test_lines_and_the_first_failure_keep_their_order(self):
        for kind in KINDS:
            run = self.scene("chatter", "--set", "placement.nodes=cyclic", kind=kind)
            self.assertEqual(len(run["output"].splitlines()), 12 * 5 + 6)
            self.assertEqual(run["status"], 10 + 11)

    def test_large_messages_tables_and_files(self):
        self.assertIn("rank 0 has 9\n", self.scene("large_and_stored")["output"])

    def test_runs_that_do_not_finish(self):
        for kind in KINDS:
            self.assertEqual(self.scene("deadlock", kind=kind)["fault"]["stuck_ranks"], 12)
        self.assertEqual(self.scene("livelock", "--set", "simulation.spin_limit=5000")["ending"], "livelock")
        self.assertEqual(self.scene("endless", "--time-limit", "30us")["ending"], "time-limit")

    def test_the_earliest_fault_ends_the_run_and_its_output(self):
        told = ("status", "output", "errors", "fault", "simulated_seconds")
        for kind in KINDS:
            run = self.scene("two_aborts", kind=kind, only=told)
            self.assertEqual((run["status"], run["fault"]["rank"]), (8, 11))
            self.assertEqual(self.scene("crash", kind=kind, only=told)["status"], 128 + signal.SIGSEGV)

    def test_findings_with_witnesses_on_different_workers(self):
        for scene in ("fence_puts", "late", "store_under_put", "root", "leak"):
            for kind in KINDS:
                with self.subTest(scene=scene, kind=kind):
                    run = self.expect_same(harness.build("faults.c"), 3, [scene],
                                           ["--ppn", 1, "--check", "--ranks-as", kind], only=("errors", "findings"))
                    self.assertEqual(run["findings"][0]["title"], FAULTS[scene][0])

    def start(self, scene):
        program = shutil.copy(harness.build("split_scenes.c"), self.directory)
        command = [*self.command(self.parts), "-n", 12, "--ppn", 2, "--compute", "none", "--ranks-as", "fibers",
                   "--json", "run.json", "--record", "run.trace", program, scene]
        process = subprocess.Popen([str(word) for word in command], cwd=self.directory, text=True,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def expect_no_process(self):
        def is_ours(process):
            try:
                return (process / "cwd").resolve() == self.directory
            except OSError:
                return False
        harness.wait_until(lambda: not any(map(is_ours, Path("/proc").glob("[0-9]*"))), 20)

    def test_a_worker_that_is_killed_ends_the_run_and_leaves_nothing(self):
        process = self.start("killed")
        errors = process.communicate(timeout=60)[1]
        self.assertEqual(process.returncode, 128 + signal.SIGKILL)
        self.assertRegex(errors, f"{self.parts - 1}.* was killed by signal 9.*perhaps for lack of memory")
        self.assertEqual([path.name for path in self.directory.iterdir()], ["split_scenes"])
        self.expect_no_process()

    def test_an_interruption_gives_one_partial_result(self):
        process = self.start("endless")
        self.assertEqual(process.stdout.readline(), "under way\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.communicate(timeout=60)[1].count("smpi3: "), 2)
        if isinstance(self, Workers):  # between hosts the status is mpiexec's
            self.assertEqual(process.returncode, -signal.SIGINT)
        run = json.loads((self.directory / "run.json").read_text())
        self.assertEqual((run["ending"], run["fault"]["stuck_ranks"]), ("interrupted", 12))
        self.expect_no_process()

    def test_what_cannot_be_split_runs_whole_and_says_so(self):
        options = ["--ppn", 2, "--ranks-as", "fibers", "--set", "network.model=flow"]
        self.assertEqual(*(self.observe(parts, harness.build("split_scenes.c"), 12, ["chatter"], options)
                           for parts in (1, self.parts)))
        self.assertIn("1, since network.model=flow cannot be split", [note["text"] for note in self.host["notes"]])


class Workers(Split):
    def test_so_many_ranks_that_they_run_in_blocks(self):
        for ppn in (1, 48):
            run = self.expect_same(harness.build("split_scenes.c"), 3 * 4096, ["chatter"],
                                   ["--ppn", ppn, "--ranks-as", "fibers", "--set", "network.routing=adaptive",
                                    "--set", "network.taper=4", "--set", "placement.nodes=random"])
            self.assertEqual(len(run["output"].splitlines()), 3 * 4096 * 5.5)

    def test_a_replay(self):
        trace = self.directory / "run.trace"
        recorded = harness.run(harness.build("random_program.c"), 12, [3], ppn=2, options=["--record", trace])
        harness.smpi3("replay", "--workers", 3, "--json", self.directory / "run.json", trace)
        replayed = json.loads((self.directory / "run.json").read_text())
        self.assertEqual((replayed["simulated_seconds"], replayed["host"]["workers"]), (recorded.seconds, 3))

    def test_an_abort_does_not_wait_for_a_burst_that_comes_after_it(self):
        self.scene("abort_beside_endless_work", only=("status", "fault"), timeout=30)

    def measured(self, scene, kind):
        return self.observe(3, harness.build("split_scenes.c"), 6, [scene], ["--ppn", 1, "--ranks-as", kind],
                            compute="measured")

    def test_deferred_bursts_keep_their_time(self):
        for kind in KINDS:
            # Sixteen steps of the slowest rank's 2 ms.
            self.assertAlmostEqual(self.measured("steady", kind)["simulated_seconds"] / 32e-3, 1, delta=0.1)

    def test_a_burst_that_ends_late_is_named_and_within_the_range(self):
        run = self.measured("shrinking", "fibers")
        lateness = run["simulated_seconds"] - run["range_seconds"][0]
        # A burst is deferred for at most 0.6 of the shortest before it, and the others' 1 ms run out first.
        self.assertGreater(lateness, 0.5e-3)
        self.assertIn("ended late", " ".join(note["text"] for note in run["notes"]))

    def test_repeated_runs_are_combined_on_all_workers(self):
        run = harness.run(harness.build("split_scenes.c"), 4, ["steady"], ppn=1, compute="measured",
                          options=["--workers", 2, "--repeat", 3])
        self.assertEqual((run.json["host"]["workers"], run.json["repeats"]["combined"]), (2, True))
        self.assertNotIn("from this run alone", run.stderr)

    def test_a_difference_between_runs_on_another_worker_is_named(self):
        run = harness.run(harness.build("split_scenes.c"), 4, ["second_time"], ppn=1, compute="measured",
                          options=["--workers", 2, "--repeat", 2], cwd=self.directory)
        self.assertRegex(run.json["repeats"]["difference"], r"rank 3 at split_scenes.c:\d+: MPI_Barrier in run 2")

    @needs_fortran
    def test_fortran_opens_standard_output_by_name(self):
        """As under mpiexec, it is no file to be cut short, even where it leads to one."""
        program = harness.build("by_name.f90")
        for workers in 3, 1:
            harness.execute(["sh", "-c", '"$@" >>log', "sh", *self.command(workers), "-n", 3, "--ppn", 1, "--compute",
                             "none", "--ranks-as", "fibers", program], cwd=self.directory)
        said = "has printed a longer line before", "begins", "waits, and ends"
        self.assertCountEqual((self.directory / "log").read_text().splitlines(),
                              2 * [f"rank {rank} {what}" for rank in range(3) for what in said])

    def test_a_limit_on_files_does_not_cut_output_short_by_default(self):
        words = [harness.BIN / "smpi3", "run", "-n", 4096, "--compute", "none", "--ranks-as", "fibers",
                 harness.build("split_scenes.c"), "chatter"]
        result = harness.execute(["sh", "-c", 'ulimit -f 0 && exec "$@"', "sh", *words], status=None)
        self.assertEqual(len(result.stdout.splitlines()), 4096 * 5.5)

    def test_a_worker_holds_whole_nodes(self):
        run = harness.run(harness.build("examples/ring.c"), 8, ppn=4, options=["--workers", 5])
        self.assertRegex(run.stderr, r"workers +2, since a worker holds whole nodes")

    def test_the_guide(self):
        harness.run_guide("docs/workers.md")

    def test_bad_options(self):
        for options, message in ((["--workers", "0"], "--workers takes auto or a number from 1 to 1024"),
                                 (["--distributed"], "needs the launcher of a real MPI")):
            self.assertIn(message, harness.smpi3("run", "-n", 2, *options, "true", status=2).stderr)


@unittest.skipUnless(shutil.which("mpiexec.mpich"), "MPICH is not installed")
@harness.unless_sanitized("the relay loads real MPICH")
class Hosts(Split):
    parts = 2

    def command(self, parts):
        """MPICH is told that its ranks share no memory."""
        return ["mpiexec.mpich", "-n", parts, "-genv", "MPIR_CVAR_NOLOCAL", 1, harness.BIN / "smpi3", "run",
                "--distributed"]


del Split
