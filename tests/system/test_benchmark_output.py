"""That `smpi3 calibrate` takes each benchmark's figures to mean what its source says, or names what it leaves out.

The times in the tables are made up.
"""
import csv
import io
import shutil
import unittest

import harness

NETPIPE_FILE = "       1 7.629395   0.00000100\n  131072 50000.000000   0.00002000\n"
NETPIPE_PRINTED = ("Now starting the main loop\n  0:       1 bytes      5 times -->      7.63 Mbps in       1.00 usec\n"
                   "  1:  131072 bytes      5 times -->  50000.00 Mbps in      20.00 usec\n")
TIME_RANGE = "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]"


def osu(title, heading, *rows, datatype="MPI_CHAR"):
    return "\n".join([f"# OSU MPI {title} Test v7.4", f"# Datatype: {datatype}.", f"# Size {heading}", *rows, ""])


def intel(name, *rows, version="2021.3", part="MPI-1 part", options="", heading=TIME_RANGE, processes="4"):
    head = [f"# Intel(R) MPI Benchmarks {version}, {part}"] if version else []
    return "\n".join([*head, "# Calling sequence was:", f"# IMB-MPI1 {options}",
                      "# MPI_Datatype for reductions : MPI_FLOAT", f"# Benchmarking {name}",
                      f"# #processes = {processes}", heading, *(rows or ["64 10 1.00 3.00 2.00"]), ""])


def as_csv(name, size):
    return f"benchmark,nodes,ranks_per_node,bytes,value,unit\n{name},4,1,{size},1,us\n"


class Checking(harness.Case):
    def calibrate(self, text, placement="@4x1", **how):
        path, self.residuals = self.directory / "output", self.directory / "residuals.csv"
        path.write_text(text)
        self.result = harness.smpi3("calibrate", "--check", f"{path}{placement}", "--residuals", self.residuals, **how)
        return self.result

    def rows(self, text, placement="@4x1"):
        self.calibrate(text, placement)
        return list(csv.DictReader(io.StringIO(self.residuals.read_text())))

    def column(self, name, text, placement="@4x1"):
        return [float(row[name]) for row in self.rows(text, placement)]


class Meanings(Checking):
    def test_intels_reduce_scatter_has_the_size_of_a_block_since_2019_update_1(self):
        for name, version, vector in (("Reduce_scatter", "2018", 4096), ("Reduce_scatter", "2019", 4096),
                                      ("Reduce_scatter", "2019 Update 1", 16384), ("Reduce_scatter", "2021.11", 16384),
                                      ("Reduce_scatter_block", "", 16384)):
            self.assertEqual(self.column("simulated_us", intel(name, "4096 10 1.00 3.00 2.00", version=version)),
                             self.column("simulated_us", as_csv(name, vector)), version)

    def test_intels_window_is_from_its_options_or_its_version(self):
        def simulated(**how):
            table = intel("Uniband", "8 10 32.00 4000000", heading="#bytes #repetitions Mbytes/sec Msg/sec", **how)
            self.assertEqual(self.column("measured_us", table), [0.5])
            return self.column("simulated_us", table)
        self.assertEqual(simulated(version="2021.1"), simulated(options="-iter 5 -window_size 64"))
        self.assertEqual(simulated(), simulated(version="2021.1", options="-window_size 256"))
        self.assertLess(simulated(), simulated(version="2021.1"))

    def test_osus_columns_after_the_first_change_nothing(self):
        for heading, rest in (("Validation", "Pass"), ("Transmit Size", "64"),
                              ("Min Latency(us) Max Latency(us) Iterations Validation P50 Tail Lat(us) "
                               "P99 Tail Lat(us) Transmit Size", "1.00 9.00 100 Pass 2.50 8.00 64")):
            self.assertEqual(self.column("measured_us", osu("Broadcast Latency", f"Avg Latency(us) {heading}",
                                                            f"64 3.00 {rest}")), [3])
        table = osu("Bandwidth", "Bandwidth (MB/s) P50 Tail BW(MB/s)", "100 400.00 900.00")
        self.assertEqual(self.column("measured_us", table), [0.25])
        self.assertIn("does not print its window (-W)", self.result.stderr)

    def test_osus_types_of_a_reduction_are_series_of_their_own(self):
        table = osu("Reduce_scatter_block Latency", "Avg Latency(us)", "2 0.01", "4 2.00", "16 3.00",
                    "# Datatype: MPI_INT.", "# Size Avg Latency(us)", "4 0.01", "16 5.00")
        self.assertEqual([(row["benchmark"], row["bytes"], row["measured_us"]) for row in self.rows(table)],
                         [("osu_reduce_scatter_block", "4", "2"), ("osu_reduce_scatter_block", "16", "3"),
                          ("osu_reduce_scatter_block/MPI_INT", "16", "5")])
        self.assertIn("fewer elements than ranks", self.result.stderr)

    def test_a_vector_is_cut_unevenly_and_not_padded(self):
        table = osu("Reduce_scatter Latency", "Avg Latency(us)", "1 1.00", "4 1.00")
        few, one_each = self.column("simulated_us", table)
        self.assertLess(few, one_each)

    def test_osus_varied_windows(self):
        table = ("# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n# [ pairs: 2 ] [ window size: varied ]\n"
                 "# Datatype: MPI_CHAR.\n#  1  2\n100  100.00  400.00\n# Message Rate Profile\n#  1  2\n100 1e6 4e6\n")
        self.assertEqual([(row["benchmark"], row["measured_us"], row["repeats"]) for row in self.rows(table)],
                         [("osu_mbw_mr/1", "2", "1"), ("osu_mbw_mr/2", "0.5", "1")])

    def test_netpipes_megabit_is_binary(self):
        for text in NETPIPE_FILE, NETPIPE_PRINTED:
            self.assertEqual([round(time, 3) for time in self.column("measured_us", text, "")], [1, 20])
        self.assertIn("does not fit", self.calibrate(NETPIPE_FILE.replace("50000", "40000"), status=2).stderr)

    def test_pairs_that_are_fewer_than_the_job_had_a_launch_of_their_own(self):
        text = osu("Latency", "Avg Latency(us)", "8 1.00") + osu("Allreduce Latency", "Avg Latency(us)", "8 5.00")
        for head, placement, expected in (("", "@4x8", [2, 4]), ("", "@1x8", [1, 1]),
                                          ("SLURM_NNODES=4\nSLURM_NTASKS=32\n", "", [2, 4]),
                                          ("SLURM_NNODES=1\nSLURM_NTASKS=8\n", "", [1, 1])):
            self.assertEqual(self.column("nodes", head + text, placement), expected, head + placement)

    def test_repeats_that_lie_far_apart_are_doubted(self):
        for second, is_doubted in ("8 1.20", False), ("8 0.30", True):
            self.calibrate("".join(osu("Latency", "Avg Latency(us)", row) for row in ("8 1.00", second)), "")
            self.assertEqual("if they were placed differently" in self.result.stderr, is_doubted)

    def test_tables_and_csv_may_share_a_file(self):
        self.assertEqual(self.column("measured_us", as_csv("bcast", 8) + intel("Bcast")), [1, 2])

    def test_what_ran_another_loop_is_left_out_by_name(self):
        latency = "Avg Latency(us)"
        for text, reason in (
                (osu("Bandwidth", latency, "8 13.30"), "osu_bw_fan_in"),
                (osu("Latency", f"{latency} Transmit Size", "8 1.00 4"), "derived type"),
                (osu("Latency", f"{latency} Validation", "8 1.00 Fail"), "'8 1.00 Fail' is left out"),
                (osu("Latency", latency, "8 1.00 16 2.00"), "no sound row"),
                (osu("Allreduce Latency", latency, "8 1.00", datatype="MPI_ODD"), "MPI_ODD"),
                (osu("Latency", "Median(us)", "8 1.00"), "no heading"),
                ("Time took to create topology graph:1.00 us.\n"
                 + osu("All-to-Allw Personalized Exchange Latency", latency, "8 1.00"), "neighbourhood"),
                (intel("Reduce_scatter", version=""), "by the version"),
                (intel("Bcast", version="4.1"), "before 2017"),
                (intel("Bcast", options="-root_shift on"), "-root_shift"),
                (intel("Allreduce", options="-npmin 4 -sync 0"), "-sync off"),
                (intel("Allreduce", options="-imb_barrier on"), "-imb_barrier"),
                (intel("Sendrecv", options="-contig_type resize_vec"), "-contig_type"),
                (intel("Alltoall", processes="4; rank order (rowwise):"), "-map"),
                (intel("PingPong", part="IMB-P2P part"), "only IMB-MPI1"),
                (intel("Bcast", part="MPI-1 part (GPU)"), "on the host"),
                (intel("Bcast", heading=f"{TIME_RANGE} defects"), "check its data"),
                ("Passing data in both directions simultaneously.\n" + NETPIPE_PRINTED, "both directions")):
            with self.subTest(reason):
                self.assertRegex(self.calibrate(text, status=2).stderr, f"(?s){reason}.*hold nothing")

    def test_rows_of_an_unknown_table_do_not_join_the_one_before(self):
        for start in "# OMB Python MPI Latency Test\n", "# Size (B)  Latency (us)\n":
            self.assertEqual(self.column("measured_us", osu("Latency", "Latency (us)", "8 1.00", start, "8 9.00")), [1])
            self.assertIn("left out", self.result.stderr)

    def test_input_past_a_limit_is_refused(self):
        self.assertIn("not plain text", harness.smpi3("calibrate", "/dev/zero", status=2).stderr)
        kernels = "".join(f"compute/{number},1,1,0,1,s\n" for number in range(3000))
        self.assertIn("2000 kernels", self.calibrate(as_csv("bcast", 8) + kernels, status=2).stderr)
        self.assertIn("longer than 64 KiB", self.calibrate("benchmark" + "," * 100000, status=2).stderr)


class SelfPrediction(Checking):
    """A benchmark's output from the simulator must be predicted on the same platform."""

    def assert_predicted(self, text, placement, count, within):
        rows = self.rows(text, placement)
        self.assertGreaterEqual(len(rows), count)
        self.assertEqual([row for row in rows if abs(float(row["ratio"]) - 1) > within], [])

    def test_collectives(self):
        for nodes, ppn in (6, 1), (2, 4):
            printed = harness.run(harness.build("benchmark_loops.c"), nodes * ppn, ppn=ppn).stdout
            self.assert_predicted(printed, f"@{nodes}x{ppn}", 30, 0.03)

    @unittest.skipUnless(shutil.which("NPmpich2"), "netpipe-mpich2 is not installed")
    def test_netpipe(self):
        result = harness.run("NPmpich2", 2, ["-u", 200000, "-n", 200, "-p", 0], ppn=1, cwd=self.directory)
        for text in (self.directory / "np.out").read_text(), result.stderr:
            self.assert_predicted(text, "", 30, 0.01)
