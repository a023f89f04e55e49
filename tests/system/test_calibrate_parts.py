"""Calibrating GPUs, rails, memory, switches' buffers and one-sided accesses. The times in the tables are made up."""
import csv
import io
import re
from pathlib import Path

import harness
from harness import smpi3

GPUS = ("--set", "node.gpus=2")
NCCL_HEADINGS = {"2021": "size count type redop time algbw busbw error time algbw busbw error",
                 "2024": "size count type redop root time algbw busbw #wrong time algbw busbw #wrong"}


def nccl(*rows: str, program: str = "", year: str = "2024", hosts: str = "aabb", options: str = "agg iters: 1") -> str:
    group = "Group  0 " if year == "2024" else ""
    return "\n".join([*([f"# Collective test starting: {program}"] if program else []),
                      f"# nThread 1 nGpus 1 minBytes 8 maxBytes 8 step: 2(factor) warmup iters: 5 iters: 20 {options}",
                      *(f"#  Rank {rank:2} {group}Pid   4711 on  node-{host} device  0 [0x07] A100"
                        for rank, host in enumerate(hosts)),
                      "#  out-of-place   in-place", f"#   {NCCL_HEADINGS[year]}", "#  (B) (elements) (us) (GB/s)",
                      *rows, "# Avg bus bandwidth    : 1.5", ""])


def stream(threads: int, megabytes: float, ending: str = "Solution Validates") -> str:
    return (f"STREAM version $Revision: 5.10 $\nTotal memory required = 2288.8 MiB (= 2.2 GiB).\n"
            f"Number of Threads requested = {threads}\nNumber of Threads counted = {threads}\n"
            f"Function    Best Rate MB/s  Avg time     Min time     Max time\nCopy:  1.0  0.1  0.1  0.1\n"
            f"Triad:     {megabytes:12.1f}     0.028845     0.019522     0.037835\n{ending}\n")


def osu(title: str, *lines: str, heading: str = "Latency (us)", row: str = "8 2.00") -> str:
    return "\n".join([f"# OSU {title} Test v5.3", *(f"# {line}" for line in lines), f"# Size {heading}", row, ""])


def buffers(send: str, receive: str) -> str:
    names = {"D": "DEVICE (D)", "H": "HOST (H)", "M": "MANAGED (MD)"}
    return f"Send Buffer on {names[send]} and Receive Buffer on {names[receive]}"


def as_settings(known: dict[str, tuple[float, str]]) -> dict[str, object]:
    return {key: f"{number}{unit}" for key, (number, unit) in known.items()}


class Parts(harness.Case):
    def write(self, name: str, text: str) -> Path:
        (self.directory / name).write_text(text)
        return self.directory / name

    def check(self, text: str, *words: object, name: str = "output", setup: str = "") -> list[dict[str, str]]:
        residuals = self.directory / "residuals.csv"
        operand = f"{self.write(name, text)}{setup}"
        self.result = smpi3("calibrate", "--check", operand, "--residuals", residuals, *words)
        return list(csv.DictReader(io.StringIO(residuals.read_text())))

    def refusal(self, text: str, *words: object, setup: str = "") -> str:
        return smpi3("calibrate", "--check", f"{self.write('output', text)}{setup}", *words, status=2).stderr


class Reading(Parts):
    def times(self, text: str, *words: object, **how: str) -> list[tuple]:
        return [(row["benchmark"], int(row["nodes"]), int(row["ranks_per_node"]), int(row["bytes"]),
                 round(float(row["measured_us"]), 2)) for row in self.check(text, *words, **how)]

    def test_nccl_tests_give_the_block_and_the_time_out_of_place(self) -> None:
        gathered = nccl("0 0 float none -1 0.2 0 0 0 0.2 0 0 0",
                        "4096 512 half none -1 1.5e+03 0.1 0.1 0 9.0 0.1 0.1 0",
                        "17179869184 2147483648 half none -1 9.0 0.1 0.1 0 9.0 0.1 0.1 0")
        for text, how in ((gathered, {"name": "allgather-4.out"}), (gathered, {"setup": "@all_gather_perf"}),
                          ("+ srun ./build/all_gather_perf -b 8\n" + gathered, {"name": "reduce"})):
            self.assertEqual(self.times(text, *GPUS, **how), [("nccl_allgather", 2, 2, 1024, 1500)])
        both = nccl("64 16 float sum 21.30 0 0 2e-07 9 0 0 2e-07", year="2021", hosts="ab") + nccl(
            "256 16 float sum -1 30.5 0 0 0 9 0 0 0", program="reduce_scatter_perf")
        self.assertEqual(self.times(both, *GPUS, name="all_reduce"),
                         [("nccl_allreduce", 2, 1, 64, 21.3), ("nccl_reduce_scatter", 2, 2, 256, 30.5)])

    def test_a_table_of_nccl_tests_does_not_pass_for_another(self) -> None:
        table = nccl("4096 256 float none -1 20 0.1 0.1 0 20 0.1 0.1 N/A")
        self.assertIn("does not print its collective", self.refusal(table, *GPUS))
        for other in "all_gather", "all_reduce", "broadcast", "reduce_scatter", "gather":
            self.assertIn(f"no row of {other}_perf", self.refusal(table, *GPUS, setup=f"@{other}_perf"))
        self.assertEqual(self.times(table, *GPUS, setup="@alltoall_perf"), [("nccl_alltoall", 2, 2, 1024, 20)])

    def test_nccl_takes_as_long_as_in_a_benchmark_of_ours(self) -> None:
        size, table = 1 << 24, self.directory / "bench.csv"
        [row] = self.check(nccl(f"{size} {size // 4} float sum -1 9 0 0 0 9 0 0 0", program="all_reduce_perf"), *GPUS)
        smpi3("bench", "allreduce", "auto", "-n", 4, "--sizes", size, *GPUS, "--set", "placement.buffers=gpu", "--set",
              "collectives.preset=nccl", "--iterations", 20, "--csv", table)
        [timed] = csv.DictReader(io.StringIO(table.read_text()))
        self.assertAlmostEqual(float(row["simulated_us"]) / float(timed["mean_seconds"]) / 1e6, 1, delta=0.02)

    def test_only_tables_of_devices_pay_for_the_gpus_buses(self) -> None:
        def simulated(text: str, setup: str = "") -> float:
            return float(self.check(text, *GPUS, "--set", "gpu.bus_latency=10us", setup=setup)[0]["simulated_us"])

        host = simulated(osu("MPI Latency"))
        self.assertEqual(simulated(osu("MPI-CUDA Latency", buffers("H", "H"))), host)
        in_csv = "benchmark,nodes,ranks_per_node,bytes,value,unit\nosu_latency/device,2,1,8,2,us\n"
        for arguments in ([osu("MPI-CUDA Latency", buffers("D", "D"))], [osu("MPI-ROCM Latency")],
                          [osu("MPI Latency"), "@2x1,gpu"], [in_csv]):
            self.assertAlmostEqual(simulated(*arguments) - host, 20, delta=0.1)

    def test_one_sided_tables_keep_their_synchronisations_apart(self) -> None:
        tables = [osu("MPI_Put Latency", "Window creation: MPI_Win_allocate", f"Synchronization: MPI_Win_{name}")
                  for name in ("flush_local", "flush", "lock/unlock", "post/start/complete/wait")]
        rows = self.check("".join(tables), "--set", "network.topology=switch", "--set", "network.latency=500us")
        # In ms: no wait, one round trip, one more for the lock and one to unlock, and a post and an access each way.
        self.assertEqual([row["benchmark"] for row in rows],
                         [f"osu_put_latency{label}" for label in ("/flush_local", "", "/lock", "/pscw")])
        self.assertEqual([round(float(row["simulated_us"]) / 1000) for row in rows[:2]], [0, 2])
        both_ways = osu("MPI_Put Bi-directional Bandwidth", heading="Bandwidth (MB/s)", row="100 400.00")
        self.assertEqual(self.times(both_ways), [("osu_put_bibw", 2, 1, 100, 0.5)])

    def test_streams_rate_is_that_of_all_its_threads(self) -> None:
        fortran = " STREAM Version $Revision: 5.6 $\n Number of Threads =  2\nTriad:  20000.0  0.1  0.1  0.1\n"
        ranks = stream(2, 160000).replace("Total", "Data is distributed across 8 MPI ranks\nTotal")
        failed = stream(4, 1, "Failed Validation on array a[]")
        rows = self.check(stream(1, 10000) + fortran + failed + ranks, "--ppn", 4)
        self.assertEqual([(row["nodes"], row["ranks_per_node"]) for row in rows], [("1", "1"), ("1", "2"), ("2", "8")])
        for row in rows:
            self.assertAlmostEqual(int(row["bytes"]) / float(row["measured_us"]), 10000, delta=1)
        self.assertAlmostEqual(float(rows[0]["ratio"]), 10 / 20, delta=0.001)  # node.core_memory_bandwidth is 20GB/s
        self.assertIn("does not say where its ranks were", self.refusal(ranks))
        self.assertIn("lacks the head", self.refusal("Triad: 100.0 0.1 0.1 0.1\n"))

    def test_what_is_left_out_is_named(self) -> None:
        row, program = "64 16 float sum -1 20 0 0 0 20 0 0 0", "all_reduce_perf"
        for text, words, expected in [
                (osu("MPI-CUDA Latency", buffers("H", "D")), GPUS, "one buffer was the host's"),
                (osu("MPI-CUDA Latency", buffers("M", "M")), GPUS, "managed memory"),
                (osu("MPI-CUDA Latency", buffers("D", "D")), (), "no GPUs"),
                (osu("MPI_Get Multi Latency"), (), "does not simulate"),
                (nccl(row, program="sendrecv_perf"), GPUS, "does not simulate"),
                (nccl(row, program=program, hosts="aab"), GPUS, "equal runs"),
                (nccl(row, program=program, options="agg iters: 4"), GPUS, "aggregated"),
                (nccl(row, program=program).replace("1 Group  0", "1 Group  1"), GPUS, "several groups"),
                (nccl(row.replace("20 0 0 0", "20 0 0 3", 1), program=program), GPUS, "no sound row"),
                (nccl("64 16 float sum -1a:1:1 [0] NCCL INFO a b c d e f", program=program), GPUS,
                 "no sound row")]:
            with self.subTest(expected):
                self.assertEqual([time[0] for time in self.times(text + osu("MPI Latency"), *words)], ["osu_latency"])
                self.assertIn(expected, self.result.stderr)


class Vouching(Parts):
    """What the fitted platform's [calibration] says."""
    BASE = {"low": "0.9", "high": "1.2", "error": "0.050", "nodes": "8", "ranks_per_node": "4", "bytes": "1MiB",
            "covers": "point-to-point, allreduce"}
    HEADING = "benchmark,nodes,ranks_per_node,bytes,value,unit\n"

    def calibration(self, rows: str, *words: object) -> dict[str, str]:
        self.fitted = self.directory / "fitted.ini"
        smpi3("calibrate", self.write("rows.csv", self.HEADING + rows), "-o", self.fitted, *words)
        return dict(re.findall(r"(?m)^(\w+) = (.*)", self.fitted.read_text().split("[calibration]")[1]))

    def base(self) -> Path:
        return self.write("base.ini", "".join(f"calibration.{key} = {value}\n" for key, value in self.BASE.items()))

    def test_parts_add_to_a_calibrated_base_and_messages_replace_it(self) -> None:
        def message_time(platform: Path) -> str:
            return self.check(self.HEADING + "pingpong,2,1,4096,1,us", "--platform", platform)[0]["simulated_us"]

        for row, kind in ("memory,1,16,0,90,GB/s", "memory"), ("put_latency,2,1,4096,9,us", "one-sided"), \
                         ("pingpong/gpu,2,1,4096,9,us", "gpu"):
            self.assertEqual(self.calibration(row, "--platform", self.base(), *GPUS),
                             {**self.BASE, "covers": f"point-to-point, {kind}, allreduce"})
            self.assertEqual(message_time(self.fitted), message_time(self.base()))
        self.assertEqual(self.calibration(row, "--platform", self.base(), *GPUS, "--set", "nic.latency=1us")["changed"],
                         "nic.latency")
        self.assertEqual(self.calibration("pingpong,2,1,8,3,us", "--platform", self.base()),
                         {"nodes": "2", "ranks_per_node": "1", "bytes": "8B", "covers": "point-to-point"})

    def test_cores_that_only_used_memory_vouch_for_no_messages(self) -> None:
        self.assertEqual(self.calibration("memory,1,16,0,90,GB/s\npingpong,2,1,8,3,us")["ranks_per_node"], "1")

    def test_gpus_alone_do_not_vouch_for_the_host(self) -> None:
        self.calibration("nccl_allreduce,2,1,8,30,us", *GPUS)
        for buffers, is_outside in ("host", True), ("gpu", False):
            result = smpi3("bench", "allreduce", "auto", "-n", 2, "--ppn", 1, "--sizes", 8, "--platform", self.fitted,
                           "--set", f"placement.buffers={buffers}")
            self.assertEqual("outside it: buffers on the host" in result.stderr, is_outside, result)

    def test_a_check_counts_the_times_within_their_range(self) -> None:
        time = float(self.check(self.HEADING + "pingpong,2,1,8,1,us")[0]["simulated_us"])
        rows = [f"pingpong/{factor},2,1,8,{factor * time},us\n" for factor in (0.85, 0.95, 1.15, 1.18, 1.25)]
        self.check(self.HEADING + "".join(rows), "--platform", self.base())
        self.assertIn("hold 3 of the 5", self.result.stdout)

    def test_times_that_no_machine_has_are_warned_of(self) -> None:
        for unit, is_missed in ("us", False), ("ns", True):
            rows = self.write("rows.csv", f"{self.HEADING}pingpong,2,1,8,1.5,{unit}\npingpong,2,1,1MiB,100,{unit}")
            self.assertEqual("misses 1 series by more than" in smpi3("calibrate", rows).stdout, is_missed)

    def test_a_description_stays_whole(self) -> None:
        self.calibration("pingpong,2,1,8,3,us", "--description", '19" racks # 2')
        self.assertIn("19' racks # 2", smpi3("describe", self.fitted).stdout)

    def test_the_calibration_cannot_be_set(self) -> None:
        rows = self.write("rows.csv", self.HEADING + "pingpong,2,1,8,3,us")
        self.assertIn("is what a fit finds", smpi3("calibrate", rows, "--set", "calibration.nodes=9", "-o",
                                                   self.directory / "fitted.ini", status=2).stderr)


class Recovering(Parts):
    """A simulated cluster is measured by programs that share no code with the fit's loops."""

    def assert_recovered(self, known: dict[str, tuple[float, str]], share: float, *words: object) -> str:
        fitted = self.directory / "fitted.ini"
        smpi3("calibrate", *words, "-o", fitted, timeout=600)
        text = fitted.read_text()
        for key, (number, unit) in known.items():
            section, name = key.split(".")
            found = re.search(rf"(?ms)^\[{section}\]$[^\[]*?^{name} = ([\d.]+){unit}\b", text)
            self.assertTrue(found, f"{key} in {unit}\n{text}")
            self.assertAlmostEqual(float(found[1]), number, delta=share * number, msg=f"{key}\n{text}")
        return text

    def probe(self, name: str, ranks: int, wanted: str, settings: dict[str, object], **how: object) -> Path:
        """The rows of the benchmarks that the pattern names."""
        lines = harness.run(harness.build("examples/probe.c"), ranks, (how.pop("largest", 1 << 20), 0), settings,
                            options=("--fold-memory",), **how).stdout.splitlines(True)
        return self.write(name, "".join(line for line in lines if re.match(f"benchmark|{wanted}", line)))

    @harness.folds_memory
    def test_one_sided_costs_and_buffers(self) -> None:
        known = {"rma.access_cost": (300, "ns"), "rma.flush_cost": (900, "ns"), "nic.atomic_time": (800, "ns"),
                 "network.buffer": (96, "KiB")}
        rows = self.probe("probe.csv", 4, "pingpong|stream|put|fop|victim", as_settings(known), ppn=1, largest=2 << 20)
        self.assertRegex(self.assert_recovered(known, 0.1, rows), "covers = point-to-point, one-sided\n")
        rows = self.probe("probe.csv", 4, "pingpong|victim", {}, ppn=1)
        self.assertIn("\nbuffer = unlimited", self.assert_recovered({}, 0, rows))

    @harness.folds_memory
    def test_rails(self) -> None:
        layout = {"node.nics": 4, "node.cores": 4}
        striped = {"mpi.rails": "stripe", "mpi.most_rails": 2}
        for rails, expected in (striped, "stripe .*\nmost_rails = 2"), ({}, "nearest"):
            rows = self.probe("probe.csv", 8, "(pingpong|stream),2", {**layout, **rails, "network.bandwidth": "7GB/s"})
            text = self.assert_recovered({"network.bandwidth": (7, "GB/s")}, 0.05, rows, *harness.set_options(layout))
            self.assertRegex(text, f"\nrails = {expected}")

    def test_memory(self) -> None:
        known = {"node.memory_bandwidth": (90, "GB/s"), "node.core_memory_bandwidth": (12, "GB/s")}
        layout = {"node.topology": "package:2 numa:1 core:8 pu:1"}
        program, each = harness.build("benchmarks/compute/skeleton.c"), 1e9
        runs = [stream(cores, cores * each / 1e6 / harness.run(program, cores, (1e-6, cores * each),
                                                               {**layout, **as_settings(known)}, ppn=cores).seconds)
                for cores in (1, 4, 8, 16)]
        text = self.assert_recovered(known, 0.03, self.write("stream.out", "".join(runs)), *harness.set_options(layout))
        self.assertIn("covers = memory\n", text)

    @harness.folds_memory
    def test_gpus_under_mpi(self) -> None:
        known = {"gpu.link_latency": (5, "us"), "gpu.link_bandwidth": (40, "GB/s"), "gpu.bus_latency": (1.5, "us"),
                 "gpu.bus_bandwidth": (6, "GB/s")}
        settings = {"node.gpus": 2, **as_settings(known)}
        hosts = self.probe("hosts.csv", 2, "pingpong|stream", settings, ppn=1)
        gpus = self.probe("gpus.csv", 4, "pingpong", {**settings, "placement.buffers": "gpu"})
        self.assertIn("point-to-point, gpu", self.assert_recovered(known, 0.05, hosts, f"{gpus}@gpu", *GPUS))

    def test_nccl(self) -> None:
        known = {"nccl.launch_cost": (15, "us"), "nccl.proxy_cost": (4, "us"), "nccl.send_bandwidth": (3, "GB/s"),
                 "nccl.bandwidth": (50, "GB/s")}
        settings = {"node.gpus": 2, "placement.buffers": "gpu", "collectives.preset": "nccl", **as_settings(known)}
        tables, timed = [], self.directory / "bench.csv"
        for name, program, operation in ("allreduce", "all_reduce_perf", "sum"), ("alltoall", "alltoall_perf", "none"):
            for hosts in "aa", "aabb", "aabbccdd":
                smpi3("bench", name, "auto", "-n", len(hosts), "--sizes", "64..16MiBx8", "--iterations", 20,
                      "--csv", timed, *harness.set_options(settings))
                blocks = len(hosts) if name == "alltoall" else 1
                rows = [f"{int(row['bytes']) * blocks} {int(row['bytes']) // 4} float {operation} -1 "
                        f"{float(row['mean_seconds']) * 1e6:.2f} 0 0 N/A 1 0 0 N/A"
                        for row in csv.DictReader(io.StringIO(timed.read_text()))]
                tables.append(nccl(*rows, program=program, hosts=hosts))
        # Only a ping-pong could tell the links' own bandwidth from the kernels'.
        output = self.write("nccl.out", "".join(tables))
        self.assert_recovered(known, 0.1, output, *GPUS, "--keep", "gpu.link_bandwidth")
