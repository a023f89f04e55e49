"""An extrapolated trace must give what the program itself gives at that size, or be refused."""
import json
import re

import harness

MACHINE = ["--platform", "infiniband", "--ppn", "4"]


class Case(harness.Case):
    def run_program(self, ranks, arguments, *options):
        return harness.run(harness.build("grids.c"), ranks, arguments.split(), options=[*MACHINE, *options])

    def record(self, arguments, *sizes):
        paths = [self.directory / f"{arguments.replace(' ', '-')}-{ranks}.trace" for ranks in sizes]
        for ranks, path in zip(sizes, paths):
            self.run_program(ranks, arguments, "--record", path)
        return paths

    def write(self, ranks, lines_of):
        trace = self.directory / f"{ranks}.trace"
        trace.write_text(f"smpi3-trace 1\nranks {ranks}\n" + "".join(
            f"rank {rank}\nInit\n{lines_of(rank)}\nFinalize\n" for rank in range(ranks)) + "end\n")
        return trace

    def extrapolate(self, ranks, *words, command="replay", status=0):
        output = self.directory / "out.json"
        output.unlink(missing_ok=True)
        result = harness.smpi3(command, "--extrapolate", "-n", ranks, "--json", output, *words, status=status)
        self.assertEqual(output.exists(), status == 0)
        result.json = json.loads(output.read_text()) if status == 0 else None
        return result

    def assert_like_program(self, result, arguments, tolerance=0):
        known = self.run_program(result.json["ranks"], arguments)
        self.assertAlmostEqual(result.seconds / known.seconds, 1, delta=tolerance)
        self.assertAlmostEqual(result.json["traffic"]["bytes"] / known.json["traffic"]["bytes"], 1, delta=tolerance)
        if tolerance == 0:
            self.assertEqual(result.json["matrix"], known.json["matrix"])


class WeakScaling(Case):
    def test_regular_codes_are_exact(self):
        for arguments, small, grid, periodic in [
            ("stencil 1 open", 3, [17], [False]),
            ("stencil 1 periodic", 16, [5], [True]),
            ("stencil 2 open", 12, [8, 5], [False] * 2),
            ("stencil 3 open", 27, [6, 5, 4], [False] * 3),
            ("stencil 3 periodic", 27, [5, 5, 5], [True] * 3),
            ("faces 4 periodic", 81, [4, 4, 4, 4], [True] * 4),
            ("faces 2 open", 16, [7, 7], [False] * 2),
            ("wide 1 periodic", 16, [31], [True]),
            ("wide 2 open", 36, [9, 8], [False] * 2),
            ("red-black 2 periodic", 16, [8, 6], [True] * 2),
            ("red-black 1 open", 5, [11], [False]),
            ("split 2 open", 6, [8, 6], [False] * 2),
            ("cartesian 3 periodic", 27, [5, 4, 3], [True, False, True]),
            ("puts 2 periodic", 16, [6, 6], [True] * 2),
            ("typed 2 open", 9, [5, 5], [False] * 2),
        ]:
            with self.subTest(arguments):
                ranks = 1
                for side in grid:
                    ranks *= side
                result = self.extrapolate(ranks, *self.record(arguments, small))
                self.assertEqual([result.json["extrapolation"][key] for key in ("grid", "periodic", "scaling")],
                                 [grid, periodic, "weak"])
                self.assert_like_program(result, arguments)
                self.assertIn("a solver needs no more iterations", result.stderr)

    def test_rows_and_columns_from_lists_of_ranks(self):
        def exchanges(trace):
            return re.findall(r"^(Alltoallv?|Gatherv) \S+ (\S+)", trace.read_text(), re.MULTILINE)

        small, known = self.record("listed 2 open", 12, 48)
        self.extrapolate(48, "--record", self.directory / "predicted.trace", small)
        self.assertEqual(set(exchanges(known)), {("Alltoall", "120"), ("Alltoallv", "120*6"), ("Alltoall", "90"),
                                                 ("Alltoallv", "90*8"), ("Gatherv", "5")})
        self.assertEqual(exchanges(self.directory / "predicted.trace"), exchanges(known))

    def test_traces_that_were_stopped_after_some_steps(self):
        program, arguments = harness.build("grids.c"), "stencil 2 open".split()
        traces = [self.directory / f"{ranks}.trace" for ranks in (9, 25)]
        for trace in traces:
            harness.run(program, trace.stem, arguments, options=[*MACHINE, "--steps", "12", "--record", trace],
                        env={"STEPS": "1000"})
        result = self.extrapolate(100, "--steps", 50, *traces)
        known = harness.run(program, 100, arguments, options=MACHINE, env={"STEPS": "50"})
        self.assertAlmostEqual(result.seconds / known.seconds, 1, delta=0.03)
        self.assertAlmostEqual(result.json["extrapolation"]["spare"]["time_error"], 0, delta=0.01)
        self.assertIn("a stopped trace cannot show", result.stderr)

    def test_ranks_keep_their_differences(self):
        small, = self.record("uneven 2 periodic", 25)
        result = self.extrapolate(225, small)
        self.assert_like_program(result, "uneven 2 periodic", tolerance=0.02)
        loads = [1000 + 37 * (rank * rank % 11) for rank in range(25)]
        spread = result.json["time"]["most_compute_seconds"] - result.json["time"]["least_compute_seconds"]
        self.assertAlmostEqual(spread, 2 * (max(loads) - min(loads)) * 1e-6)

    def test_among_many_ranks_one_is_late_in_every_step(self):
        """Each of 4 ranks is 1 ms late in one of 20 steps, a chance that must stay. Step 10 is long for all.
        One delay of 5 ms more, in step 0, is too rare to be counted on."""
        trace = self.directory / "noisy.trace"
        trace.write_text("smpi3-trace 1\nranks 4\n" + "".join(f"rank {rank}\nInit\nBarrier WORLD\n" + "".join(
            f"burst {9e6 if step == 10 else 1e6 + 1e6 * (step == rank) + 5e6 * (step == rank == 0):.0f}\n"
            "Barrier WORLD\n" for step in range(20)) + "Finalize\n" for rank in range(4)) + "end\n")
        self.assertAlmostEqual(self.extrapolate(4, trace).seconds, (9 + 19 + 4 + 5) * 1e-3, delta=1e-4)
        many = self.extrapolate(400, trace)
        self.assertAlmostEqual(many.seconds, (9 + 2 * 19 + 5) * 1e-3, delta=1.1e-3)
        self.assertAlmostEqual(many.json["time"]["compute_seconds"], (9 + 20) * 1e-3, delta=3e-4)

    def test_bursts_that_the_clock_cuts_differently_are_no_variation(self):
        def step(is_cut):
            return "burst 1000\nclock\n" * is_cut + f"burst {1000000 - 1000 * is_cut}\nBarrier WORLD\n"

        trace = self.directory / "cut.trace"
        trace.write_text("smpi3-trace 1\nranks 8\n" + "".join(
            f"rank {rank}\nInit\nBarrier WORLD\n" + "".join(step(at % 8 == rank) for at in range(24)) + "Finalize\n"
            for rank in range(8)) + "end\n")
        self.assertAlmostEqual(self.extrapolate(400, trace).seconds, 24e-3, delta=3e-4)

    def test_at_its_own_size_a_measured_trace_keeps_its_time(self):
        trace = self.directory / "halo.trace.gz"
        recorded = harness.run(harness.build("examples/halo.c"), 12, ["8", "3"], compute="measured",
                               options=["--record", trace, "--workers", "1"])
        self.assertEqual(self.extrapolate(12, trace).seconds, recorded.seconds)

    def test_an_axis_that_the_program_left_at_one_rank_stays_so(self):
        def slabs(ranks):
            return self.write(ranks, lambda rank: f"Cart_create WORLD 2 1,{ranks} 1,1 0 comm0\n"
                              f"Sendrecv - 1 INT {(rank + 1) % ranks} 0 - 1 INT {(rank - 1) % ranks} 0 comm0")
        self.assertEqual(self.extrapolate(64, slabs(4)).json["extrapolation"]["grid"], [1, 64])
        self.assertIn("cannot become 8x8", self.extrapolate(64, slabs(5), status=2).stderr)

    def test_a_written_trace_with_loops_and_polls(self):
        trace = self.directory / "ring.trace"

        def write(ranks):
            trace.write_text(f"smpi3-trace 1\nranks {ranks}\nppn 1\n" + "".join(
                f"rank {rank}\nInit\nIsend - 8 INT {(rank + 1) % ranks} 4 WORLD r0\nburst 900.5 bytes=64 threads=2\n"
                f"Iprobe {(rank - 1) % ranks} 9 WORLD no\nagain 1 20\nMprobe ?{(rank - 1) % ranks} ?4 WORLD msg0\n"
                f"Mrecv - 8 INT msg0\nWait r0\nBarrier WORLD\nburst 10\nagain 2 7\nFinalize\n"
                for rank in range(ranks)) + "end\n")
        write(4)
        predicted = self.extrapolate(40, trace)
        write(40)
        harness.smpi3("replay", "--json", self.directory / "known.json", trace)
        known = json.loads((self.directory / "known.json").read_text())
        self.assertEqual([predicted.json[key] for key in ("simulated_seconds", "calls", "time")],
                         [known[key] for key in ("simulated_seconds", "calls", "time")])


class SeveralTraces(Case):
    def test_faces_with_halos_shrink_as_in_the_program(self):
        traces = self.record("stencil 3 periodic 120", 64, 27)
        for ranks in 216, 120:
            result = self.extrapolate(ranks, *traces)
            self.assertEqual(result.json["extrapolation"]["scaling"], "strong")
            self.assertIn("a third is needed", result.stderr)
            self.assert_like_program(result, "stencil 3 periodic 120", tolerance=1e-3)

    def test_work_may_shrink_where_messages_do_not(self):
        result = self.extrapolate(60, *self.record("faces 1 open 6000000", 2, 4, 6))
        self.assert_like_program(result, "faces 1 open 6000000", tolerance=1e-6)
        self.assertAlmostEqual(result.json["extrapolation"]["spare"]["time_error"], 0)

    def test_bursts_alone_show_no_trend_between_close_sizes(self):
        def trace(ranks, time, kind="burst"):
            return self.write(ranks, lambda rank: f"{kind} {time}\nBarrier WORLD")
        for time, change in (12e6, "+20%"), (7.5e6, "-25%"):
            self.assertIn(f"bursts change by {change} from",
                          self.extrapolate(300, trace(3, 10e6), trace(4, time), status=2).stderr)
        for traces, seconds in ((lambda: [trace(3, 10e6), trace(4, 10.3e6)], 10.3e-3),
                                (lambda: [trace(3, 10e6), trace(6, 5e6)], 1e-4),
                                (lambda: [trace(3, 10e6, "compute"), trace(4, 7.5e6, "compute")], 1e-4)):
            self.assertAlmostEqual(self.extrapolate(300, *traces()).json["time"]["compute_seconds"], seconds)

    def test_a_rows_reduction_follows_the_number_of_rows(self):
        def trace(rows, columns):
            return self.write(rows * columns, lambda rank: f"Cart_create WORLD 2 {rows},{columns} 0,0 0 comm0\n"
                              f"Cart_sub comm0 0,1 comm1\nAllreduce - - {2400 // rows} DOUBLE SUM comm1\n"
                              f"Bcast - {2400 // rows * 2400 // columns} BYTE 0 comm1\nBcast - 7 INT 0 comm1")
        large = self.directory / "large.trace"
        self.extrapolate(96, "--grid", "24x4", "--record", large, trace(4, 3), trace(6, 4))
        self.assertEqual(set(re.findall(r"^(?:Allreduce \S+|Bcast) \S+ (\d+ \w+)", large.read_text(), re.MULTILINE)),
                         {"100 DOUBLE", "60000 BYTE", "7 INT"})

    def test_a_derived_type_shrinks_too(self):
        result = self.extrapolate(100, *self.record("typed 2 open 2400", 4, 16))
        self.assert_like_program(result, "typed 2 open 2400", tolerance=0.02)
        self.assertIn("costs no packing", result.stderr)

    def test_the_spare_trace_shows_what_is_missed(self):
        small, large = self.record("iterations 2 periodic", 9, 36)
        result = self.extrapolate(64, large, small)
        error = self.extrapolate(36, small).seconds / self.run_program(36, "iterations 2 periodic").seconds - 1
        self.assertLess(error, -0.3)
        self.assertAlmostEqual(result.json["extrapolation"]["spare"]["time_error"], error)
        self.assertRegex(result.stderr, f"warning: the extrapolation is doubtful.* {100 * error:.1f}% in time")

    def test_a_spare_that_cannot_be_predicted_says_why(self):
        result = self.extrapolate(25, *self.record("faces 2 open", 4, 9))
        self.assertRegex(result.stderr, "tried +no: .*2x2 cannot become 3x3")

    def test_sweep_and_compare_extrapolate_each_point(self):
        traces = self.record("faces 2 periodic 1200", 9, 16)
        sweep = self.extrapolate("36,100", *traces, command="sweep")
        for point in sweep.json["points"]:
            known = self.run_program(point["ranks"], "faces 2 periodic 1200")
            self.assertAlmostEqual(point["simulated_seconds"] / known.seconds, 1, delta=1e-3)
        self.assertEqual(len(sweep.json["points"]), 2)
        compared = self.extrapolate(36, "--grid", "0x3", "--vary", "node.speed=1,2", *traces, command="compare")
        self.assertIn("grid: 12x3, periodic", compared.stdout)
        self.assertEqual(compared.stdout.count("no more iterations"), 1)


class Refusals(Case):
    def test_an_irregular_code_is_refused_at_its_first_odd_call(self):
        for arguments, ranks, line, reason in [
            ("report 2 open", 25, r"(Send|Recv) \S+ 1 INT \d+ 1 ", "only 1 of 25 ranks"),
            ("report 3 periodic", 27, r"(Send|Recv) \S+ 1 INT \d+ 1 ", "irregular"),
            ("scattered 1 open", 64, "Sendrecv", "irregular"),
            ("scattered 1 open", 16, "Sendrecv", "irregular"),
            ("butterfly 1 open", 64, "Sendrecv", "butterfly|irregular"),
            ("thirds 2 open", 16, "Comm_split", "not a row, a column or a plane"),
            ("wide 2 periodic", 25, "Sendrecv", "record at least 6 ranks"),
        ]:
            with self.subTest(arguments):
                trace, = self.record(arguments, ranks)
                message = self.extrapolate(4096, trace, status=2).stderr
                self.assertRegex(message, f"^smpi3: {trace}:\\d+: cannot extrapolate .*({reason}).*\n\\Z")
                number = int(re.search(r":(\d+): ", message)[1])
                self.assertRegex(trace.read_text().splitlines()[number - 1], f"^{line}")

    def test_accesses_of_all_to_one_rank_are_no_stencil(self):
        trace = self.directory / "counter.trace"
        harness.smpi3("run", "-q", "-n", 27, "--ppn", 1, "--compute", "none", "--record", trace,
                      harness.build(harness.ROOT / "examples/work_counter.c"))
        self.assertRegex(self.extrapolate(4096, trace, status=2).stderr, "only 1 of 27 ranks .* to rank 0.*irregular")

    def test_a_middle_rank_that_could_not_be_its_own_neighbour(self):
        trace = self.directory / "relay.trace"
        send, receive = "Send - 1 INT {} 0 WORLD\n".format, "Recv - 1 INT {} 0 WORLD\n".format
        trace.write_text(f"smpi3-trace 1\nranks 3\nrank 0\nInit\n{send(1)}Finalize\nrank 1\nInit\n{receive(0)}"
                         f"{2 * send(2)}Finalize\nrank 2\nInit\n{2 * receive(1)}Finalize\nend\n")
        self.extrapolate(3, trace)
        self.assertRegex(self.extrapolate(1000, trace, status=2).stderr, "relay.trace:10: .*like 1 in place of 2")

    def test_a_narrow_axis_can_only_stay(self):
        trace, = self.record("faces 2 open", 6)
        self.assertRegex(self.extrapolate(64, trace, status=2).stderr, r"Record 9 ranks \(3x3\).*--grid 0x2")
        self.assert_like_program(self.extrapolate(14, "--grid", "0x2", trace), "faces 2 open")

    def test_bad_requests(self):
        even, = self.record("red-black 2 periodic", 16)
        other, = self.record("stencil 2 open", 9)
        prime, = self.record("faces 1 open", 7)
        for words, expected in [
            ([25, even], "repeat every 2 along an axis of 4, which therefore cannot become 5"),
            ([17, other], "17x1 is too narrow"),
            ([64, "--grid", "4x4x4", even], "--grid has 3 dimensions, but"),
            ([64, "--grid", "6x0", even], "no grid of 64 ranks"),
            ([64, "--grid", "8 by 8", even], "--grid takes up to 4 sides"),
            ([64, even, even], "both have 16 ranks"),
            ([64, even, other], "record one program for both"),
            ([64, even, prime], "form no grid of 2 dimensions"),
            ([64, "--wildcards", "free", even], "wildcards"),
            ([64, harness.ROOT / "traces/broadcast.goal"], "GOAL"),
            ([64, even, harness.build("grids.c")], "is a program"),
        ]:
            with self.subTest(expected):
                self.assertIn(expected, self.extrapolate(*words, status=2).stderr)
        self.assertIn("with -n", harness.smpi3("replay", "--extrapolate", even, status=2).stderr)
        self.assertIn("add --extrapolate", harness.smpi3("replay", "-n", 64, even, status=2).stderr)
        self.assertIn("takes traces",
                      self.extrapolate("16,64", harness.build("grids.c"), command="sweep", status=2).stderr)


class Folding(harness.Case):
    @harness.folds_memory
    def test_a_crash_names_folding_and_the_alternative(self):
        source = self.directory / "lookup.c"
        source.write_text("""#include <mpi.h>
            #include <stdlib.h>
            int main(void) {
              MPI_Init(0, 0);
              int *volatile *table = malloc(1 << 25), value = 0;
              volatile long *other = malloc(1 << 25);
              table[0] = &value;
              for (int at = 0; at < 1 << 22; at++) other[at] = 0;
              return *table[0] + MPI_Finalize();
            }""")
        harness.run(harness.build(str(source)), 1)
        result = harness.run(harness.build(str(source)), 1, options=["--fold-memory"], status=harness.FAILURE)
        self.assertRegex(result.stderr, "SIGSEGV.*--fold-memory is the likely cause.*--extrapolate")


class Guide(harness.Case):
    def test_from_a_recording_to_a_choice(self):
        harness.run_guide("docs/extrapolating.md", self.directory)
        real = [harness.smpi3("replay", *words, self.directory / "2.trace").stderr
                for words in ([], ["--extrapolate", "-n", 2])]
        self.assertEqual(*(re.search(r"predicted time (.*) for", summary)[1] for summary in real))
