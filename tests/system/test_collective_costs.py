"""Each cost in the catalogue of docs/collectives.md holds on random machines, within the tolerance that it states."""
import json
import math
import random
import re

from harness import ROOT, Case, fuzz_rounds, set_options, smpi3

PAGE = (ROOT / "docs/collectives.md").read_text()
MIB = 1 << 20
SPELT_OUT = {"allgather(v)": ["allgather", "allgatherv"], "reduce-scatters": ["reduce_scatter", "reduce_scatter_block"]}
SIZED_BY_BLOCK = ("allgather", "alltoall", "reduce_scatter")


def costs():
    """The page's (collective, algorithm, formula). A cost that names no collective is for all of its row's."""
    rows = re.findall(r"^\| `([a-z-]+)` \| ([^|]+) \|[^|]*\| ([^|]+) \|$", PAGE, re.MULTILINE)
    for algorithm, served, cost in rows:
        subject, _, formula = cost.rpartition(": ")
        for name in re.findall(r"\b(?:barrier|bcast|reduce|all)[^,; ]*", subject or served):
            for collective in SPELT_OUT.get(name, [name]):
                yield collective, algorithm, formula


def evaluate(formula, **values):
    """Reads mathematics as the page writes it, with products that have no sign."""
    text = formula.replace("log_k P", "K").replace("log P", "L").replace(" ", "")
    text = re.sub(r"(?<=[\w)])(?=[A-Za-z(])", "*", text)
    return eval(text, {"L": math.log2(values["P"]), "K": round(math.log(values["P"], values["k"])), **values})


def random_call(chance, algorithm, formula, most_ranks):
    """A rank count that the formula is for, and the values of the algorithm's parameters."""
    radix = chance.choice([2, 3, 4, 5]) if "k" in formula else 2
    if "log" in formula:
        ranks = radix ** chance.randint(1, int(math.log(most_ranks + 0.5, radix)))
    else:
        ranks = chance.randint(2, most_ranks)
        ranks += ranks % 2 if algorithm == "neighbor-exchange" else 0
    return {"P": ranks, "k": radix, "S": chance.randint(1, 9)}


class Costs(Case):
    def seconds(self, collective, algorithm, ranks, size, settings, root=0):
        path = self.directory / "bench.json"
        smpi3("bench", collective, algorithm, "-n", ranks, "--sizes", size, "--root", root, "--ppn", 1, "--json", path,
              *set_options(settings))
        return json.loads(path.read_text())["results"][0]["seconds"]

    def hold(self, random_machine, most_ranks, tolerance):
        """`random_machine` gives the settings, a, b and c, and the size of the smallest piece that is sent."""
        self.assertGreaterEqual(len(list(costs())), 17)
        for collective, algorithm, formula in costs():
            for seed in range(fuzz_rounds(3)):
                chance = random.Random(f"{collective} {algorithm} {seed}")
                settings, values, piece = random_machine(chance)
                values |= random_call(chance, algorithm, formula, most_ranks)
                ranks, is_cut = values["P"], "S" in formula
                values["n"] = 0 if collective == "barrier" else piece * (values["S"] if is_cut else ranks)
                text = algorithm + f"(radix={values['k']})" * ("k" in formula) + f"(segment={piece})" * is_cut
                if collective == "barrier":  # whose messages are empty
                    values["a"] = self.seconds(collective, algorithm, 2, 0, settings)
                size = piece if collective.startswith(SIZED_BY_BLOCK) else values["n"]
                root = chance.randrange(ranks) if collective == "bcast" else 0
                with self.subTest(collective=collective, algorithm=text, settings=settings, root=root, **values):
                    expected = evaluate(formula, **values)
                    self.assertAlmostEqual(self.seconds(collective, text, ranks, size, settings, root), expected,
                                           delta=tolerance(expected))

    @staticmethod
    def random_node(chance):
        reduce_rate = chance.choice([1, 2, 5, 10, 20])
        return {"node.reduce_bandwidth": f"{reduce_rate}GB/s", "node.copy_bandwidth": "unlimited"}, 1e-9 / reduce_rate

    def test_to_the_picosecond_in_the_textbooks_model(self):
        def machine(chance):
            settings, c = self.random_node(chance)
            latency, gap_per_byte = chance.randint(100, 20000), chance.randint(10, 8000)
            settings |= {"network.model": "loggp", "loggp.latency": f"{latency}ns", "loggp.gap": f"{latency}ns",
                         "loggp.gap_per_byte": f"{gap_per_byte}ps", "loggp.overhead": "0ns", "mpi.call_cost": "0ns",
                         "mpi.eager_limit": "64GiB"}
            b = gap_per_byte * 1e-12
            return settings, {"a": latency * 1e-9 - b, "b": b, "c": c}, 8 * int(2 ** chance.uniform(0, 20))

        self.hold(machine, 128, lambda expected: 1e-12)

    def test_within_the_stated_tolerance_for_large_messages_on_links(self):
        percent = float(re.search(r"hold within\s([\d.]+)%", PAGE)[1])

        def machine(chance):
            settings, c = self.random_node(chance)
            rate, piece = chance.randint(1, 25), 8 * chance.randint(MIB // 8, MIB // 4)
            settings |= {"network.topology": "switch", "network.bandwidth": f"{rate}GB/s",
                         "network.latency": f"{chance.randint(50, 500)}ns", "nic.rdma": "true",
                         "mpi.eager_limit": chance.choice(["0", "8KiB", "64KiB"])}
            b = 1e-9 / rate
            a = self.seconds("bcast", "linear", 2, piece, settings) - b * piece
            return settings, {"a": a, "b": b, "c": c}, piece

        self.hold(machine, 16, lambda expected: expected * percent / 100)

    def test_children_that_are_served_together_share_the_wire(self):
        """The deepest leaf waits for log P messages at the root, for one fewer at the next rank, and so on."""
        wire = 16 * MIB / 12.5e9
        for algorithm, messages in ("binomial", 6), ("binomial(window=all)", 6 + 5 + 4 + 3 + 2 + 1), \
                                   ("binomial(window=2)", 2 + 2 + 2 + 2 + 2 + 1):
            with self.subTest(algorithm):
                self.assertAlmostEqual(self.seconds("bcast", algorithm, 64, 16 * MIB, {}) / wire, messages, delta=0.1)

    def test_a_scatter_serves_its_largest_subtree_first(self):
        in_turn, together = (self.seconds("scatter", algorithm, 16, MIB, {"node.copy_bandwidth": "unlimited"})
                             / (MIB / 12.5e9) for algorithm in ("binomial", "binomial(window=all)"))
        self.assertAlmostEqual(in_turn, 15, delta=0.3)
        self.assertAlmostEqual(together, 15 + 7 + 3 + 1, delta=0.3)
