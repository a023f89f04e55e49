"""`smpi3 calibrate`: that it finds known parameters again, reads what benchmarks print, and refuses what is unclear."""
import csv
import io
import random
import re
import statistics
import sys
import unittest

import harness
from harness import ROOT, smpi3

MEASURED = ROOT.parent / "shared" / "measured"
HEADING = "benchmark,nodes,ranks_per_node,bytes,value,unit\n"

# Made-up times, laid out as the benchmarks print theirs.
OSU = """Loading module openmpi/4.1
SLURM_JOB_NUM_NODES=4
SLURM_NTASKS=8

# OSU MPI Latency Test v7.4
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)
0                       1.25
[node7:412] a warning 17
8                       1.50

# OSU MPI Multiple Bandwidth / Message Rate Test v5.6.3
# [ pairs: 4 ] [ window size: 32 ]
# Size                  MB/s        Messages/s
100                   800.00        8000000.00

# OSU MPI Bi-Directional Bandwidth Test v5.6.3
# Size      Bandwidth (MB/s)
1000                 4000.00

# OSU MPI Broadcast Latency Test v7.4
# Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations
64                      3.00              1.00              5.00        1000

# OSU MPI Barrier Latency Test v7.4
# Avg Latency(us)
             7.00

# OSU MPI Non-blocking Allreduce Latency Test v7.4
# Size           Overall(us)       Compute(us)    Pure Comm.(us)        Overlap(%)
4                      9.00              5.00              4.00              0.00

# OSU MPI_Get Multi Latency Test v7.4
# Size          Latency (us)
8                       99.00
"""
OSU_TIMES = [("osu_latency", 2, 1, 0, 1.25), ("osu_latency", 2, 1, 8, 1.5), ("osu_mbw_mr", 4, 2, 100, 0.5),
             ("osu_bibw", 2, 1, 1000, 0.5), ("osu_bcast", 4, 2, 64, 3), ("osu_barrier", 4, 2, 0, 7)]

INTEL = """#----------------------------------------------------------------
#    Intel(R) MPI Benchmarks 2021.3, MPI-1 part
# Benchmarking PingPong
# #processes = 2
# ( 6 additional processes waiting in MPI_Barrier)
#---------------------------------------------------
       #bytes #repetitions      t[usec]   Mbytes/sec
           16         1000         0.50        32.00

# Benchmarking Alltoall
# #processes = 8
       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
            0         1000         0.04         0.06         0.05
            4         1000         5.00         7.00         6.00
            8 time-out.; Time limit (secs_per_sample * msg_sizes_list_len) is over; use "-time X"
           16 out-of-mem.; needed X=   2.001 GB; use flag "-mem X"

# Benchmarking Barrier
# #processes = 8
 #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
         1000         2.00         4.00         3.00
"""
INTEL_TIMES = [("IMB.PingPong", 1, 2, 16, 0.5), ("IMB.Alltoall", 2, 4, 4, 6), ("IMB.Barrier", 2, 4, 0, 3)]

TABLE = HEADING + "pingpong,2,1,8,1.5,us\npingpong,2,1,8,9.5,us\npingpong,2,1,8,2500,ns\nstream,2,2,100,400,MB/s\n"
TABLE_TIMES = [("pingpong", 2, 1, 8, 2.5), ("stream", 2, 2, 100, 0.5)]


class Calibrating(harness.Case):
    def write(self, text, name="results.txt"):
        path = self.directory / name
        path.write_bytes(text.encode())
        return path

    def residuals(self, *words):
        path = self.directory / "residuals.csv"
        self.report = smpi3("calibrate", "--residuals", path, *words)
        return list(csv.DictReader(io.StringIO(path.read_text())))


class Reading(Calibrating):
    def times(self, text, *words, placement=""):
        rows = self.residuals("--check", f"{self.write(text)}{placement}", *words)
        return [(row["benchmark"], int(row["nodes"]), int(row["ranks_per_node"]), int(row["bytes"]),
                 float(row["measured_us"])) for row in rows]

    def test_each_format_gives_its_times_however_it_was_saved(self):
        for text, expected in ((OSU, OSU_TIMES), (INTEL, INTEL_TIMES), (TABLE, TABLE_TIMES)):
            for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", " \n\n"),
                          text.replace(" ", "\xa0"), re.sub("(?m)^.+$", "\x1b[1m\\g<0>\x1b[0m", text),
                          "Job 17 started, on 2 nodes\n" + text + "Job 17 ended, with status 0"):
                self.assertEqual(self.times(saved, "--ppn", 4), expected, saved)

    def test_labels_of_a_launcher_are_passed_over(self):
        for label in ("0: ", "[0] ", "[1,0]<stdout>:"):
            self.assertEqual(self.times("".join(label + line for line in OSU.splitlines(True))), OSU_TIMES, label)

    def test_a_spreadsheet_with_semicolons_has_decimal_commas(self):
        self.assertEqual(self.times(TABLE.replace(",", ";").replace(".", ",").title().replace("Mb/S", "MB/s")),
                         [(name.title(), *rest) for name, *rest in TABLE_TIMES])

    def test_rows_are_repeats_whatever_the_case_of_their_name(self):
        self.assertEqual(self.times(TABLE.replace("pingpong,2,1,8,9.5", "PingPong,2,1,8,9.5")), TABLE_TIMES)

    def test_the_operand_says_where_the_ranks_were(self):
        self.assertEqual([time[1:3] for time in self.times(INTEL, placement="@8x1")], [(2, 1), (8, 1), (8, 1)])

    def test_what_cannot_be_simulated_is_named(self):
        self.times(OSU)
        self.assertRegex(self.report.stderr, "(?s)Non-blocking Allreduce Latency' is left out.*MPI_Get.* is left out")
        self.assertEqual(self.times(TABLE + "allreduce/secret,2,1,8,3,us\n"), TABLE_TIMES)
        self.assertIn("no algorithm 'secret'", self.report.stderr)

    def test_what_is_unclear_is_refused_with_its_place(self):
        for text, placement, message in (
                ("", "", "holds no times"),
                (INTEL, "", r":7: IMB.PingPong does not say where its ranks were.*--ppn"),
                (INTEL, "@2x2", "the job had 8 ranks"),
                (INTEL, "@socket", "IMB.Alltoall is not one"),
                (OSU, "@2y2", "not NODESxRANKS_PER_NODE"),
                (OSU.replace("1.50", "1,50"), "", ":10: .*comma"),
                (OSU.replace("1.50", "-1.50"), "", ":10: .*negative"),
                (TABLE, "@node", "no two cores .* node.topology"),
                (TABLE.replace(",unit", ""), "", ":1: .*no column 'unit'"),
                (TABLE.replace("1.5", "1,5"), "", ":2: .*more cells"),
                (TABLE.replace("1.5", "0"), "", ":2: .*takes 0 s"),
                (TABLE.replace("1.5", "nan"), "", ":2: value is 'nan'"),
                (TABLE.replace("ns", "furlongs"), "", ":4: the unit is 'furlongs'"),
                (TABLE.replace("2,1,8", "2000000,1,8"), "", ":2: nodes is"),
                (TABLE.replace(",8,", ",8GiB,"), "", "smaller than 2GiB"),
                (TABLE.replace(",8,", ",4.096,"), "", "mark for thousands"),
                (TABLE.replace("2,1,8", "2.000,1,8"), "", ":2: nodes .*mark for thousands"),
                (TABLE.replace("unit", "unit,value"), "", ":1: .*two columns 'value'"),
                (TABLE.replace("stream", '"str\neam"'), "", ":6: a quote is not closed"),
                (TABLE.replace("2,1,8", "3,1,8"), "", "for 2 ranks, not 3"),
                (HEADING.replace("\n", ",format\n") + "pingpong,2,1,8,1,us,2\n", "", "reads format 1")):
            with self.subTest(message):
                self.assertRegex(smpi3("calibrate", f"{self.write(text)}{placement}", status=2).stderr, message)

    def test_an_input_is_never_overwritten(self):
        path = self.write(TABLE)
        self.assertIn("cannot be written too", smpi3("calibrate", path, "-o", path, status=2).stderr)
        self.assertEqual(path.read_text(), TABLE)

    def test_damaged_files_are_read_or_refused(self):
        chance = random.Random(1)
        words = ["0", "-1", "1e999", "4294967296", '"', ",", "#", "\n", "", "\xff", "@", "/", "# #processes = 3\n"]
        for _ in range(harness.fuzz_rounds(60)):
            parts = re.split(r"(\W)", chance.choice((OSU, INTEL, TABLE)))
            for _ in range(chance.randint(1, 4)):
                parts[chance.randrange(len(parts))] = chance.choice(words)
            result = smpi3("calibrate", "--ppn", 4, "--set", "network.shape=4x4", "--check", self.write("".join(parts)),
                           status=None)
            self.assertIn(result.status, (0, 2), f"{''.join(parts)}\n{result}")


class Fitting(Calibrating):
    def fit(self, text, *words):
        path = self.directory / "fitted.ini"
        self.rows = self.residuals(self.write(text), "-o", path, *words)
        self.fitted = path.read_text()
        return smpi3("describe", path).stdout

    def assert_value(self, description, key, expected, unit, share):
        section, name = key.split(".")
        found = re.search(rf"(?ms)^\[{section}\].*?^{name} = ([\d.]+){unit}\b", description)
        self.assertTrue(found, f"{key} in {unit}\n{self.fitted}")
        self.assertAlmostEqual(float(found[1]), expected, delta=share * expected, msg=f"{key}\n{self.fitted}")

    @harness.folds_memory
    def test_the_probe_on_a_known_machine_gives_its_parameters_back(self):
        known = {"network.bandwidth": (4, "GB/s"), "network.latency": (400, "ns"), "mpi.send_overhead": (300, "ns"),
                 "mpi.receive_overhead": (300, "ns"), "nic.message_rate": (5, "M/s"), "mpi.shared_overhead": (90, "ns"),
                 "node.cache_latency": (250, "ns"),
                 "node.reduce_bandwidth": (2, "GB/s"), "collectives.step_cost": (500, "ns"),
                 "mpi.eager_limit": (4, "KiB")}
        layout = {"node.cores": 4, "network.shape": "2x4",
                  # Whether a rendezvous waits for a whole chunk would depend on nanoseconds between the two loops.
                  "network.chunk": "1KiB"}
        settings = {**layout, **{key: f"{number}{unit}" for key, (number, unit) in known.items()}}
        probed = harness.run(harness.build("examples/probe.c"), 32, args=(1 << 17, 0), settings=settings,
                             options=("--fold-memory",)).stdout
        # Several full nodes are costly to fit, and so they are predicted.
        crowded = re.compile(r"(?m)^(?:(?:barrier|bcast|reduce|allgather),1|(?!stream)\w+,[248],4),.*\n")
        checked = self.write(probed.splitlines(True)[0] + "".join(crowded.findall(probed)), "checked.csv")
        description = self.fit(crowded.sub("", probed), "--check", checked, *harness.set_options(layout))
        self.assertEqual({row["benchmark"] for row in self.rows if row["nodes"] + row["ranks_per_node"] == "84"},
                         {"barrier", "bcast", "reduce", "allreduce", "allgather", "alltoall"})
        for key, (number, unit) in known.items():
            self.assert_value(description, key, number, unit, 0.1)
        self.assertLess(max(abs(float(row["ratio"]) - 1) for row in self.rows), 0.05)
        self.assertRegex(self.fitted, r"shape = 2x4  # given with --set")
        self.assertRegex(self.fitted, r"# speed stays 1; not measured")

    def test_the_probe_refuses_what_is_no_number(self):
        for args in ("4M",), (1024, "1s"):
            self.assertIn("usage", harness.run(harness.build("examples/probe.c"), 2, args, status=2).stderr)

    def test_a_ping_pong_from_a_formula_gives_its_steps_and_says_what_it_leaves_open(self):
        sizes = [1 << power for power in range(23)]
        rows = [f"pingpong,2,1,{size},{2 + (size >= 256) + 8 * (size > 16384) + size / 5000},us\n" for size in sizes]
        description = self.fit(HEADING + "".join(rows))
        self.assert_value(description, "network.bandwidth", 5, "GB/s", 0.02)
        self.assertLess(max(abs(float(row["ratio"]) - 1) for row in self.rows), 0.02)
        self.assertRegex(self.fitted, r"(?m)^latency = [^,]*, 129B: [^,]*, 16385B: [^,]*# not determined: trades"
                                      r".*inline above 128B.*rendezvous above 16KiB")
        self.assertRegex(self.report.stdout, r"(?s)Not determined.*mpi.send_overhead.*Not measured.*reduce_bandwidth")

    def test_one_wild_time_does_not_bend_the_fit_and_known_values_stay(self):
        rows = [f"allreduce,2,1,{size},{(2 + size / 12500 + size / 1000) * (9 if size == 1 << 20 else 1)},us\n"
                for size in (1 << power for power in range(18, 25))]
        description = self.fit(HEADING + "".join(rows), "--keep", "network.bandwidth,node.copy_bandwidth")
        self.assert_value(description, "network.bandwidth", 100, "Gb/s", 0)
        self.assertAlmostEqual(statistics.median(float(row["ratio"]) for row in self.rows), 1, delta=0.02)

    def test_the_largest_runs_judge_the_fit_beside_a_line(self):
        # A round takes 3 us, but the runs on 16 nodes take a quarter more than their four rounds.
        rows = [f"allreduce/recursive-doubling,{1 << rounds},1,{4 * count},"
                f"{3 * rounds * (1.25 if rounds == 4 else 1)},us\n"
                for rounds in (1, 2, 3, 4) for count in range(1, 9)]
        description = self.fit(HEADING + "".join(rows), "--set", "network.topology=switch")
        self.assert_value(description, "calibration.line_error", 0.2, "", 0.01)
        self.assert_value(description, "calibration.error", 0.2, "", 0.1)
        self.assertRegex(self.fitted, r"nodes = 16\nranks_per_node = 1\nbytes = 32B\ncovers = allreduce\n")
        for row in self.rows:
            self.assertTrue(float(row["low_us"]) < float(row["measured_us"]) < float(row["high_us"]), row)

    def test_collectives_alone_give_values_within_the_specification_and_keep_the_base_rules(self):
        self.write("version 1\n[scan]\nchain\n", "site.rules")
        base = self.write("[network]\nbandwidth = 2GB/s\n[collectives]\nrules = site.rules\n", "base.ini")
        # A linear scatter, on a wire twice as fast as the specification's.
        rows = [f"scatter,{nodes},1,{1 << power},{(nodes - 1) * (0.01 + (1 << power) / 4000)},us,t_max\n"
                for nodes in (4, 8, 16) for power in range(10, 22)]
        description = self.fit(HEADING.replace("\n", ",metric\n") + "".join(rows), "--platform", base)
        self.assert_value(description, "network.bandwidth", 2, "GB/s", 0)
        self.assertRegex(self.fitted, r"bandwidth = 2GB/s  # not determined: at the limit")
        self.assertNotRegex(self.fitted, r"(?m)^\w+ = 0[pn]s")
        self.assertRegex((self.directory / "fitted.fitted.rules").read_text(),
                         r"(?s)\[scatter\].*linear.*\[scan\]\nchain")

    def test_a_reduction_that_outgrows_the_cache_runs_at_the_speed_of_memory(self):
        costs = {"node.reduce_bandwidth": "10GB/s", "node.rank_cache": "8MiB",
                 "node.uncached_reduce_bandwidth": "1GB/s"}
        table = self.write(HEADING + "".join(f"reduce/binomial,2,1,{size},1,us\n" for size in (4 << 20, 8 << 20)))
        times = [[float(row["simulated_us"])
                  for row in self.residuals("--check", table, *harness.set_options(settings))]
                 for settings in ({"node.reduce_bandwidth": "10GB/s"}, costs)]
        self.assertEqual(times[0][0], times[1][0])
        # The mean is over two ranks, of which the root reduces.
        self.assertAlmostEqual(times[1][1] - times[0][1], (8 << 20) * (1e-3 - 1e-4) / 2, delta=10)

    def simulated(self, rows, settings):
        table = self.write(HEADING + "".join(f"{row},1,us\n" for row in rows))
        return [float(row["simulated_us"]) for row in self.residuals("--check", table, *harness.set_options(settings))]

    def test_a_receipt_holds_up_an_exchange_between_nodes_and_nothing_else(self):
        far = {"network.topology": "switch", "network.latency": "500us", "mpi.buffered_limit": 256}
        rows = ("sendrecv,2,1,256", "sendrecv,2,1,257", "pingpong,2,1,257", "sendrecv,1,2,257")
        self.assertEqual([round(time / 1000) for time in self.simulated(rows, far)], [1, 2, 1, 0])

    def test_a_node_has_its_own_eager_limit(self):
        # A rendezvous crosses three times.
        far = {"network.topology": "switch", "network.latency": "500us", "node.cache_latency": "1ms",
               "mpi.eager_limit": 1000}
        rows = [f"pingpong,{place},{size}" for place in ("1,2", "2,1") for size in (500, 2000)]
        for limit, expected in (("auto", [1, 3, 1, 3]), (100, [3, 3, 1, 3]), (4000, [1, 1, 1, 3])):
            times = self.simulated(rows, {**far, "mpi.shared_eager_limit": limit})
            self.assertEqual([round(time / 1000) for time in times], expected)

    def test_runs_in_one_node_give_no_rules_for_more(self):
        rows = [f"alltoall,1,8,{1 << power}" for power in range(12)]
        times = self.simulated(rows, {"collectives.alltoall": "pairwise"})
        self.fit(HEADING + "".join(f"{row},{time},us\n" for row, time in zip(rows, times)), "--keep",
                 "node.cache_latency,mpi.shared_overhead")
        rules = re.findall(r"(?m)^blocking.*", (self.directory / "fitted.fitted.rules").read_text())
        self.assertTrue(rules and all("nodes<2" in rule for rule in rules), rules)

    def test_large_scratch_memory_costs_its_page_faults(self):
        # Recursive doubling receives a whole vector into scratch memory.
        rows = [f"allreduce/recursive-doubling,2,1,{size}" for size in (1 << 20, 4 << 20)]
        usual, faulting = (self.simulated(rows, settings) for settings in (
            {}, {"collectives.scratch_limit": "2MiB", "collectives.page_bandwidth": "1GB/s"}))
        self.assertEqual(usual[0], faulting[0])
        self.assertAlmostEqual(faulting[1] - usual[1], (4 << 20) / 1000, delta=1)

    def test_a_long_ring_goes_at_the_pace_of_the_ranks_between_nodes(self):
        # Each has one message through the NIC and one in the node. The default call costs 20 ns.
        costs = {"mpi.send_overhead": "2us", "mpi.receive_overhead": "2us", "mpi.shared_overhead": "100ns"}
        for time in self.simulated([f"sendrecv,{nodes},32,0" for nodes in (2, 8, 32)], costs):
            self.assertAlmostEqual(time, 2.12, delta=0.1)

    def test_a_pair_sits_as_in_the_fullest_job_and_has_the_cache_to_itself(self):
        node = {"node.topology": "package:2 numa:1 l3:1 core:8", "node.cross_socket_latency": "100us",
                "node.cache_bandwidth": "10GB/s", "node.rank_cache": "1MiB", "node.uncached_copy_bandwidth": "1GB/s"}
        [spread] = self.simulated(["pingpong,1,2,8"], node)
        self.assertAlmostEqual(spread, 100, delta=1)
        # Two ranks have four cores' cache each, which holds two buffers of 2 MiB and none of 4 MiB.
        *pair, _ = self.simulated([f"pingpong,1,2,{2 << 20}", f"pingpong,1,2,{4 << 20}", "barrier,1,16,0"], node)
        self.assertEqual([round(time / 209.7) for time in pair], [1, 20])

    def test_receipts_and_page_faults_are_found(self):
        runs = "pingpong,2", "allreduce/recursive-doubling,2", "allreduce/recursive-doubling,8", "allreduce/ring,8"
        rows = [f"{run},1,{1 << power}" for run in runs for power in range(5, 29)]
        times = self.simulated(rows, {"mpi.buffered_limit": 256, "collectives.scratch_limit": "32MiB",
                                      "collectives.page_bandwidth": "1GB/s"})
        description = self.fit(HEADING + "".join(f"{row},{time},us\n" for row, time in zip(rows, times)))
        self.assert_value(description, "mpi.buffered_limit", 256, "B", 0)
        self.assert_value(description, "collectives.scratch_limit", 32, "MiB", 0)
        self.assert_value(description, "collectives.page_bandwidth", 1, "GB/s", 0.1)

    def test_another_algorithms_time_does_not_pass_for_the_named_ones(self):
        table = self.write(HEADING + "allgather/neighbor-exchange,3,1,8,1,us\n")
        self.assertIn("needs an even number of ranks", smpi3("calibrate", "--check", table, status=1).stderr)

    def test_speed_is_the_geometric_mean_over_the_kernels(self):
        times = {"compute/a": 1, "host-compute/a": 2, "compute/b": 1, "host-compute/b": 8, "compute/unmatched": 5}
        description = self.fit(HEADING + "".join(f"{name},1,1,0,{time},s\n" for name, time in times.items()))
        self.assert_value(description, "node.speed", 4, "", 0)

    @harness.folds_memory
    def test_the_guide(self):
        harness.run_guide("docs/calibrating.md")


class ShippedPlatforms(Calibrating):
    def test_they_run_large_jobs_with_forced_algorithms(self):
        program = harness.build("examples/allreduce_latency.c")
        for platform, ppn, shape in (("fugaku", 1, "64x64"), ("archer2", 128, "16x8x1"), ("csd3", 32, "32x4")):
            result = smpi3("bench", "allreduce", "auto", "recursive-doubling", "-n", 4096, "--ppn", ppn, "--sizes", 8,
                           "--platform", platform, "--set", f"network.shape={shape}")
            self.assertRegex(result.stderr, r"\Asmpi3: (?!warning).*calibrat.*\n\Z")
            self.assertNotIn("warning", harness.run(program, 8, platform=platform, ppn=1, args=(8,)).stderr)

    def test_the_errors_on_real_machines_are_within_their_targets(self):
        if not MEASURED.is_dir():
            raise unittest.SkipTest(f"{MEASURED} is absent")
        for machine in ("csd3", "fugaku", "archer2"):
            table = harness.execute([sys.executable, "-B", ROOT / "benchmarks/validation/validate", MEASURED, machine,
                                     "--quick", "--steps", "predicted", "--output", self.directory,
                                     "--smpi3", harness.BIN / "smpi3"], timeout=600).stdout
            for points, target in (("small runs: ping-pong", 5), ("predicted: all", 15)):
                self.assertLess(float(re.search(rf"{points} \| \d+ \| ([\d.]+)%", table)[1]), target, table)
