"""That `smpi3 calibrate` finds a simulated cluster again from noisy benchmarks: its algorithms, and its times at
16 times the scale."""
import csv
import random
import re
import statistics

import harness
from harness import smpi3

KNOWN = {"node.cores": 4, "network.shape": "4x32", "network.most_chunks": 4}
NODES, RANKS_PER_NODE, GROWTH, NOISE = (1, 2, 4, 8), 4, 16, 0.03
SIZES = {"allreduce": [4 << power for power in range(19)], "bcast": [4 << power for power in range(19)],
         "allgather": [1 << power for power in range(2, 16)]}
# For small and for large data, and the size between. Neither preset makes these choices throughout.
ALGORITHMS = {
    "allreduce": (["recursive-doubling", "reduce-bcast(reduce=binomial,bcast=binomial)",
                   "node-aware(up=linear,across=recursive-doubling,down=linear)"],
                  ["rabenseifner", "node-aware(up=binomial,across=rabenseifner,down=binomial)"], "bytes", (10, 15)),
    "bcast": (["binomial", "binary", "k-nomial(window=all)"], ["scatter-allgather", "scatter-ring"], "bytes", (15, 17)),
    "allgather": (["recursive-doubling", "node-aware(up=linear,across=recursive-doubling,down=binomial)"],
                  ["ring", "neighbor-exchange"], "total", (15, 17)),
}
VALUES = {"network.bandwidth": (4, 24, "GB/s"), "network.latency": (80, 500, "ns"), "nic.latency": (40, 500, "ns"),
          "mpi.send_overhead": (60, 400, "ns"), "mpi.shared_overhead": (30, 150, "ns"),
          "node.cache_latency": (100, 500, "ns"), "node.cache_bandwidth": (4, 20, "GB/s"),
          "node.reduce_bandwidth": (2, 12, "GB/s"), "collectives.step_cost": (50, 400, "ns")}
HEADING = "benchmark,nodes,ranks_per_node,bytes,between,value,unit\n"


def is_same(ours, true):
    return abs(ours / true - 1) < 0.005


def as_bytes(text):
    number, unit = re.fullmatch(r"(\d+)(\w+)", text).groups()
    return int(number) << 10 * ("B", "KiB", "MiB").index(unit)


def named_rivals(report, name, size):
    """What the report says may have run in place of its choice, for a call of that size on the most ranks."""
    rules = re.findall(rf"(?m)^  {name} ((?:\w+[<>]\S+ )*)(.*)\n(?:    but (.*)\n)?", report)
    size *= NODES[-1] * RANKS_PER_NODE if name == "allgather" and "total" in rules[0][0] else 1
    rivals, begin = [], 0
    for sizes, algorithm, doubt in rules:
        ends = re.search(r"from (\w+) to (\w+)$", doubt) or re.search(r"<=((\w+))", sizes)
        first_end, last_end = map(as_bytes, ends.groups()) if ends else (size, size)
        if begin < size <= last_end:
            rivals += [algorithm, *(doubt.partition(" fits as well")[0].split(" or ") if " fits " in doubt else [])]
        begin = first_end
    return [rival for rival in rivals if rival != "as the base chooses"]


class Recovering(harness.Case):
    def random_cluster(self, chance):
        settings = {key: f"{least * (most / least) ** chance.random():.4g}{unit}"
                    for key, (least, most, unit) in VALUES.items()}
        rules = "".join(f"[{name}]\n{size}<={1 << chance.randint(*powers)} {chance.choice(small)}\n"
                        f"{chance.choice(large)}\n"
                        for name, (small, large, size, powers) in ALGORITHMS.items())
        (self.directory / "true.rules").write_text("version 1\n" + rules)
        return harness.set_options({**KNOWN, **settings, "mpi.receive_overhead": settings["mpi.send_overhead"],
                                    "mpi.eager_limit": 1 << chance.randint(12, 16),
                                    "collectives.rules": self.directory / "true.rules"})

    def write(self, runs, times):
        path = self.directory / "runs.csv"
        path.write_text(HEADING + "".join(",".join(map(str, (*run, time))) + ",us\n" for run, time in zip(runs, times)))
        return path

    def times(self, runs, platform):
        path = self.directory / "residuals.csv"
        smpi3("calibrate", "--check", self.write(runs, [1] * len(runs)), "--residuals", path, *platform)
        return [float(row["simulated_us"]) for row in csv.DictReader(path.read_text().splitlines())]

    def lone_calls(self, name, platform, algorithm="auto"):
        path = self.directory / "bench.csv"
        smpi3("bench", name, algorithm, "-n", NODES[-1] * RANKS_PER_NODE, "--ppn", RANKS_PER_NODE, "--csv", path,
              "--sizes", ",".join(map(str, SIZES[name][::2])), *platform)
        return [float(row["mean_seconds"]) for row in csv.DictReader(path.read_text().splitlines())]

    def recover(self, seed):
        chance = random.Random(seed)
        cluster, fitted = self.random_cluster(chance), self.directory / "fitted.ini"
        small = [(*pair, 1 << power, between) for *pair, between in
                 (("pingpong", 1, 2, "cache"), ("pingpong", 2, 1, "switch"), ("pingpong", 2, 1, "group"),
                  ("stream", 1, 2, "cache"), ("stream", 2, 1, "switch")) for power in range(21)]
        small += [(name, nodes, RANKS_PER_NODE, size, "") for name in SIZES for nodes in NODES for size in SIZES[name]]
        noisy = [time * chance.gauss(1, NOISE) for time in self.times(small, cluster)]
        report = smpi3("calibrate", self.write(small, noisy), "-o", fitted, *harness.set_options(KNOWN),
                       timeout=900).stdout

        large = [(name, GROWTH * NODES[-1], RANKS_PER_NODE, size, "") for name in SIZES
                 for size in SIZES[name][::7 if name == "allgather" else 3]]
        errors = [abs(ours / true - 1)
                  for ours, true in zip(self.times(large, ("--platform", fitted)), self.times(large, cluster))]
        # Two names may mean one schedule, so an algorithm is the true one if it takes its time on the true cluster.
        preset = "openmpi" if "preset = openmpi" in fitted.read_text() else "mpich"
        swapped = (*cluster, *harness.set_options({"collectives.rules": self.directory / "fitted.fitted.rules",
                                                   "collectives.preset": preset}))
        calls = [(name, index, ours, true) for name in SIZES for index, (ours, true)
                 in enumerate(zip(self.lone_calls(name, swapped), self.lone_calls(name, cluster)))]
        found = [is_same(ours, true) for *_, ours, true in calls]
        unnamed = [(name, index) for name, index, ours, true in calls if not is_same(ours, true)
                   and not any(is_same(self.lone_calls(name, cluster, rival)[index], true)
                               for rival in named_rivals(report, name, SIZES[name][::2][index]))]
        print(f"seed {seed}: {sum(found)} of {len(found)} algorithms, and {len(unnamed)} not even named;"
              f" median error {statistics.median(errors):.1%}, worst {max(errors):.1%}", flush=True)
        story = f"{cluster}\n{(self.directory / 'true.rules').read_text()}{report}{list(zip(large, errors))}"
        self.assertGreaterEqual(statistics.mean(found), 0.9, story)
        self.assertEqual(unnamed, [], story)
        self.assertLess(statistics.median(errors), 0.05, story)

    def test_random_clusters(self):
        for seed in range(harness.fuzz_rounds(3)):
            with self.subTest(seed=seed):
                self.recover(seed)
