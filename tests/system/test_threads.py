"""A rank's threads on its cores. Each expected time, in milliseconds, follows by arithmetic from the scene's work."""
import shutil
import sys

import harness

SOURCES = harness.ROOT / "tests/system/programs/threads"
FOUR = {"OMP_NUM_THREADS": "4"}
LEVELS = ("funneled", "multiple")

# For four threads on four cores.
OPENMP = {"triangle": 0.25 * (12 + 13 + 14 + 15), "small_chunks": 500 * 0.04 / 4, "barriers": 4 * 2,
          "nowait": (6 + 36 * 0.5) / 4, "sections": 6, "critical": 2 + 4 * 1.5, "short_critical": 50 * 0.102,
          "lock": 100 * 0.06, "ordered": 1 + 12 * 0.5, "tasks": 24 / 4, "tree": 64 * 0.25 / 4 + 2, "chains": 6 + 1,
          "taskloop": 48 * 0.5 / 4, "nested": 6, "crowd": 16 / 4 + 3, "clocks": 3 * 4, "overlap": (6 + 168 * 0.25) / 4,
          "all_cores": 12 / 4}
# The standard leaves these to the runtime. GCC's deals chunks in order, and a guided one is a quarter of what is left.
GCC = {"dynamic": 24 * 0.5 / 4 + 4, "guided": 8 + 8 * 0.1}
PLAIN = {"joined": 8, "sleeper": 200, "stated": 8 * 500 / 4, "barrier": 4 * 2, "mutex": 2 + 4 * 1.5,
         "pipeline": 8 + 0.5, "futures": 8, "pool": 4 * (8 * 0.5 / 4 + 1), "heartbeat": 20, "through_pipe": 20,
         "cancelled": 10, "signalled": 10, "paced": 2000, "all_cores": 24 / 4, "destructors": 2 + 4,
         "readers": 4 + 2, "timed_out": (10 + 10) + (10 + 30)}


def openmp():
    return harness.build("threads/openmp.c", "-fopenmp")


def plain():
    return harness.build("threads/plain.cpp", "-pthread")


def run(command, env=FOUR, ranks=2, compute="measured", **how):
    return harness.run(command[0], ranks, command[1:], compute=compute, env=env, timeout=60, **how)


def times(result):
    return {name: float(time) for name, time in map(str.split, result.stdout.splitlines())}


class Scenes(harness.Case):
    def expect(self, command, expected, **how):
        """A busy host may stall in a scene, so a miss is played twice more. Returns the first run's warnings."""
        missed, results = expected, []
        while missed and len(results) < 3:
            results.append(run([*command, *missed], **how))
            found = times(results[-1])
            missed = {name: time for name, time in missed.items() if abs(found[name] / time - 1) > 0.1}
        self.assertFalse(missed, results[-1])
        return " ".join(results[0].json["warnings"])


class OpenMP(Scenes):
    def test_a_region_lasts_as_long_as_its_slowest_thread(self):
        for level in LEVELS:
            self.expect([openmp(), level], OPENMP | GCC)

    def test_threads_that_spin_in_the_runtime_do_no_work(self):
        self.expect([openmp(), "funneled"], {name: OPENMP[name] for name in ("barriers", "critical", "tasks")},
                    env=FOUR | {"OMP_WAIT_POLICY": "active"})

    def test_llvms_runtime(self):
        program = self.directory / "openmp"
        if not shutil.which("clang") or harness.execute(
                [harness.BIN / "smpi3cc", "-O1", "-fopenmp", SOURCES / "openmp.c", "-o", program],
                env={"SMPI3_CC": "clang"}, status=None).status:
            self.skipTest("Clang and its OpenMP runtime are not installed")
        self.expect([program, "funneled"], OPENMP)
        self.expect_only_a_latency_for_each_chunk(program)

    def test_a_chunk_costs_a_latency_and_none_of_the_runtimes_time(self):
        self.expect_only_a_latency_for_each_chunk(openmp())

    def expect_only_a_latency_for_each_chunk(self, program):
        self.expect([program, "funneled"], {"empty_chunks": 2000 * 0.005 / 4}, settings={"node.cache_latency": "5us"})

    @harness.unless_sanitized("the interpreter does not load the sanitizer first")
    def test_a_runtime_that_python_loads_late(self):
        library = harness.build("threads/openmp.c", "-fopenmp", "-shared", "-fPIC")
        script = ("import ctypes, sys; words = [word.encode() for word in sys.argv]\n"
                  f"ctypes.CDLL('{library}').main(len(words), (ctypes.c_char_p * (len(words) + 1))(*words))")
        self.expect([sys.executable, "-c", script, "funneled"], OPENMP | GCC)

    def test_fortran(self):
        self.expect([harness.build("threads/loop.f90", "-fopenmp")], {"dynamic": 700, "lock": 800}, ranks=1)

    def test_faster_cores_take_less_time_but_sleep_as_long(self):
        # In `overlap` the master is away for 6 ms, and the loop has 21 ms of work.
        self.expect([openmp(), "funneled"], {"triangle": 13.5 / 2, "overlap": (6 + 21) / 4}, settings={"node.speed": 2})
        self.expect([plain(), "funneled"], {"sleeper": 200, "stated": 1000}, settings={"node.speed": 2})

    def test_without_measured_compute_runs_repeat(self):
        first, second = (run([openmp(), "funneled", "triangle", "tasks"], compute="none") for _ in range(2))
        self.assertEqual((first.stdout, first.seconds), (second.stdout, second.seconds))
        self.assertLess(max(times(first).values()), 0.001)


class Plain(Scenes):
    def test_time_passes_from_thread_to_thread(self):
        for level in LEVELS:
            self.expect([plain(), level], PLAIN)

    def test_threads_that_call_mpi_compute_side_by_side(self):
        self.expect([plain(), "multiple"], {"echoes": 4 * (2 + 0.5), "chatter": 100 * 0.1, "progress": 10})

    def test_a_wait_does_not_time_out_because_the_host_is_slow(self):
        self.expect([plain(), "multiple"], {"posted_in_time": 10, "notified_in_time": 10})

    def test_a_call_may_wait_for_a_lock_whose_holder_reads_a_clock_or_wakes_it(self):
        command = [harness.build("threads/held_locks.c", "-pthread"), "multiple"]
        scenes = ("wakes", "reads_clock", "has_deadline", "ends")
        self.expect(command, dict.fromkeys(scenes, 0.1 + 20), ranks=1)
        self.expect(command, dict.fromkeys(scenes, 0.1), ranks=1, compute="none")

    def test_a_thread_that_spins_beside_a_receive_takes_no_time_and_is_named(self):
        self.assertIn("spin on memory", self.expect([plain(), "multiple"], {"spinner": 2 * 4 * 50}))
        self.expect([plain(), "multiple"], {"spinner": 2 * 4 * 50}, compute="none")

    def test_a_thread_that_yields_waits_and_is_named(self):
        self.assertIn("spin on memory", self.expect([plain(), "funneled"], {"yielding": 2 * 50}))

    def test_a_wait_that_is_not_followed_is_named(self):
        self.assertIn("a pipe", self.expect([plain(), "funneled"], {"through_pipe": 20}))

    def test_stated_work_that_is_left_out_is_named(self):
        self.assertIn("stated work is left out", run([plain(), "funneled", "stated"], compute="none").stderr)
        self.assertNotIn("stated work", run([plain(), "funneled", "stated"]).stderr)

    def test_threads_share_the_bandwidth_of_memory(self):
        self.expect([plain(), "funneled"], {"streams": 4 * 1e9 / 100e9 * 1000}, ranks=1,
                    settings={"node.memory_bandwidth": "100GB/s", "node.core_memory_bandwidth": "100GB/s"})


class Cores(Scenes):
    def test_too_many_threads_share_their_cores_with_a_warning(self):
        for ppn, cores in (16, 1), (8, 2), (4, 4):
            # The triangle's threads have 1.5, 5.5, 9.5 and 13.5 ms, and end one by one.
            expected = sum(step * max(busy / cores, 1) for step, busy in ((1.5, 4), (4, 3), (4, 2), (4, 1)))
            warnings = self.expect([openmp(), "funneled"], {"triangle": expected}, ppn=ppn, settings={"node.cores": 16})
            self.assertEqual(f"more busy threads than its {cores} core" in warnings, cores < 4, warnings)

    def test_plain_threads_get_cores_from_either(self):
        self.expect([plain(), "funneled"], {"joined": 8 + 6 + 4 + 2}, env={"OMP_NUM_THREADS": "1"})
        self.expect([plain(), "funneled"], {"joined": 8}, env={"OMP_NUM_THREADS": "1"}, ppn=2)

    def test_only_a_program_with_threads_is_spread_out_and_its_trace_is_too(self):
        trace, node = self.directory / "trace", {"node.cores": 8}
        result = run([openmp(), "funneled"], ranks=6, compute="none", settings=node, options=["--record", trace])
        self.assertIn("6 ranks on 3 nodes", result.stderr)
        self.assertIn("6 ranks on 3 nodes", harness.smpi3("replay", trace).stderr)
        serial = run([harness.build("ranks/pending.c")], ranks=2, compute="none", settings={"node.cores": 4})
        self.assertIn("2 ranks on 1 node", serial.stderr)

    def test_a_number_of_threads_that_is_none_is_refused(self):
        for text in "four", "0", "4,":
            self.assertIn("OMP_NUM_THREADS is", run([openmp()], env={"OMP_NUM_THREADS": text}, status=2).stderr)
