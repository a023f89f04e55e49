"""The HTML pages as their recipient sees them in Chromium: on a wide screen, on a phone, in the dark and on paper."""
import json
import re
import shutil
import unittest

import harness
from browser import Browser
from harness import execute, smpi3
from sample_pages import LONG, MARKUP, make_pages

PROBE = (harness.ROOT / "tests/system/page_probe.js").read_text()


@unittest.skipUnless(shutil.which("chromium"), "Chromium is not installed")
class Pages(harness.Case):
    @classmethod
    def setUpClass(cls):
        cls.here = harness.scratch()
        cls.printed = make_pages(cls.here)
        cls.browser = Browser(cls.here / "profile")
        cls.addClassCleanup(cls.browser.close)
        cls.browser.send("Page.addScriptToEvaluateOnNewDocument", source=PROBE)
        cls.wide, cls.phone, cls.requests = {}, {}, {}
        for name in [path.stem for path in cls.here.glob("*.html")]:
            cls.open(name)
            cls.wide[name] = cls.browser.evaluate("lookThroughMenus()")
            cls.browser.show_as(375, "dark")
            cls.phone[name] = cls.browser.evaluate("lookThroughMenus()")
            cls.requests[name] = cls.browser.requests()
        cls.seen = {name: looks[0] for name, looks in cls.wide.items()}

    @classmethod
    def open(cls, name):
        cls.browser.show_as()
        cls.browser.open((cls.here / f"{name}.html").as_uri())

    def results(self, name):
        return json.loads((self.here / f"{name}.json").read_text())

    def every_look(self):
        for name in self.wide:
            yield from ((name, look) for look in self.wide[name] + self.phone[name])

    def place(self, x, y, chart=0):
        return self.browser.evaluate(f"place({chart}, {x}, {y})")

    def point(self, x, y, chart=0, action="Moved"):
        """Returns what the page says of the place."""
        place = self.place(x, y, chart)
        self.browser.mouse(action, place["x"], place["y"])
        return self.browser.evaluate(f"all('.readout')[{chart}].innerText")

    def open_changed(self, name, change):
        results = self.results(name)
        change(results)
        (self.directory / "changed.json").write_text(json.dumps(results))
        smpi3("report", self.directory / "changed.json")
        self.browser.show_as()
        self.browser.open((self.directory / "changed.html").as_uri())

    # ---- Every page

    def test_every_page_draws_and_loads_nothing(self):
        for name, look in self.every_look():
            self.assertEqual(look["wrong"], [], name)
            self.assertTrue(look["charts"] or look["bars"], name)
            self.assertNotRegex(look["text"] + str(look["charts"]), "NaN|undefined|null|Infinity|object Object")
            self.assertEqual(self.requests[name], [(self.here / f"{name}.html").as_uri()])

    def test_nothing_is_cut_off(self):
        for name, look in self.every_look():
            self.assertEqual(look["cut"], [], name)
            self.assertLessEqual({chart["width"] for chart in look["charts"]}, {0}, name)

    def test_no_two_ticks_or_bars_read_alike(self):
        for name, look in self.every_look():
            for ticks in (chart[axis] for chart in look["charts"] for axis in "xy"):
                self.assertTrue(0 < len(ticks) == len(set(ticks)), (name, ticks))
        self.assertIn(["0.001", "0.004"], [chart["x"] for look in self.wide["sweep"] for chart in look["charts"]])
        labels = max(([bar["label"] for bar in look["bars"]] for look in self.phone["sweep"]), key=len)
        self.assertEqual(len(set(labels)), 16)

    def test_a_colour_has_one_meaning_on_a_page(self):
        for name, look in self.every_look():
            # Ranges and the critical path are all in the ink of the text, and differ in shape.
            keys = {(re.sub(", set by.*", "", key), tuple(colour)) for key, colour in look["keys"]
                    if not re.match("several|range of", key)}
            self.assertEqual(len({key for key, _ in keys}), len(keys), (name, keys))
            self.assertEqual(len({colour for _, colour in keys}), len(keys), (name, keys))

    def test_the_dark_theme_reaches_the_charts(self):
        for name in self.wide:
            for look, is_dark in (self.wide[name][0], False), (self.phone[name][0], True):
                self.assertEqual(max(look["paper"]) < 50, is_dark)
                for chart in look["charts"]:
                    self.assertGreater(abs(sum(chart["ink"]) - sum(look["paper"])), 3 * 128, name)

    def test_names_stay_text(self):
        for name in ("small", "comparison"):
            self.assertIn(MARKUP.split("'")[0], self.seen[name]["text"])
            self.assertIn(MARKUP.split("'")[0], self.seen[name]["title"])
        self.assertIn(MARKUP, self.seen["mix"]["text"])
        self.assertIn("<b>bold</b>", self.seen["comparison"]["text"])

    def test_a_command_can_be_pasted_into_a_shell(self):
        words = ["./a b", "", "two  blanks", "it's", "*", "(x)", "#", "a\tb\n'\\", "\u202eright to left", "é"]
        self.open_changed("small", lambda results: results.update(command=words))
        shown = self.browser.evaluate("all('.setup dd')[0].innerText")
        self.assertTrue(shown.isprintable(), shown)
        typed = execute(["bash", "-c", rf"printf '%s\0' {shown}"], env={"LC_ALL": "C.UTF-8"}).stdout
        self.assertEqual(typed.split("\0")[:-1], words)

    def test_symbols_of_cxx_are_readable_and_leave_the_table_a_table(self):
        """The names are c++filt's, without the parameters."""
        template = "_ZN4mesh5FieldIdNS_17StructuredGridOfBlocksILi3EEEE25exchange_ghost_cells_nowEv"
        names = {"_ZN4mesh4Halo8exchangeEi": "mesh::Halo::exchange", "_ZNK4Grid3sumEv": "Grid::sum",
                 "_ZN4mesh4HaloD2Ev": "mesh::Halo::~Halo", "_ZN4GridC1Ev": "Grid::Grid", "_Z4step4Grid": "step",
                 template: template}
        calls = [{"name": "MPI_Wait", "source": f"{symbol}+0x3a in libmesh.so", "seconds": 1} for symbol in names]
        self.open_changed("small", lambda results: results["critical_path"].update(calls=calls))
        text = self.browser.evaluate("look().text")
        for name in names.values():
            self.assertIn(f"MPI_Wait\t{name}+0x3a in libmesh.so\t", text)

    def test_a_small_share_is_not_called_none(self):
        self.assertRegex(self.seen["relay"]["text"], r"MPI_Send\t.*\t<1%")

    def test_a_timeline_without_calls_says_how_to_get_them(self):
        self.assertIn("With --why", self.seen["plain"]["text"])
        for name in "relay", "comparison", "mix":
            self.assertNotIn("With --why", self.seen[name]["text"])

    def test_the_terminals_warnings_and_notes_are_there(self):
        for name in "small", "comparison", "sweep", "mix", "sparse":
            warnings = re.findall("smpi3: warning: (.*)", self.printed[name])
            self.assertIn("no effect", warnings[0])
            for warning in warnings:
                self.assertIn(warning, self.seen[name]["text"], name)
        self.assertIn("no effect", self.seen["both"]["text"])
        for label in "ranks as", "range", "calibration":
            self.assertIn(re.search(rf"  {label} +(.*)", self.printed["ranged"])[1], self.seen["ranged"]["text"])
        for name in "ranges", "comparison", "mix":
            sentences = re.findall(r"^\S.*\.$", self.printed[name], re.MULTILINE)
            self.assertEqual([one for one in sentences if one not in self.seen[name]["text"]], [], name)
            self.assertTrue(sentences)
        for name in "ranged", "ranges", "sparse":
            self.assertIn("nodes (measured: 2)", self.seen[name]["text"])
        for name in "small", "comparison", "sweep", "mix", "bench":
            self.open_changed(name, lambda results: results.update(notes=[{"label": "new", "text": "a new limit"}]))
            self.assertRegex(self.browser.evaluate("look().text"), r"\nnew\s+a new limit\n")

    def test_a_study_has_the_limits_of_its_runs(self):
        limits = re.findall(r"^  (?:left out|grid|tried|assumed) +(.*)", self.printed["grown"], re.MULTILINE)
        self.assertRegex(str(limits), "compete for memory.*4x4x4.*another size.*no more iterations")
        for name in "cases", "points":
            opening = self.seen[name]["text"].split("A closer look")[0]
            self.assertNotIn("Warnings", opening)
            for limit in *limits, "5x5x5", "times are for 1,000 steps":
                self.assertEqual((self.printed[name].count(limit), opening.count(limit)), (1, 1), (name, limit))

    def test_every_page_says_what_was_run(self):
        for name, ranks in ("small", "2"), ("comparison", "4; 2"), ("sweep", "2; 4"), ("mix", "4"), ("bench", "8; 32"):
            setup = self.seen[name]["text"].split("What was run")[1]
            self.assertRegex(setup, rf"ranks\s+{ranks}\n(.|\n)*platform\s+default\n")
            overrides = "none" if name == "bench" else "mpi.thread_period=1us"
            self.assertRegex(setup, rf"overrides\s+(\S+=\S+\s+)*{overrides}")
            self.assertRegex(setup, {"mix": "mix.ini", "bench": "allreduce"}.get(name, r"command\s+\S*scenes \w+"))

    def test_a_menu_agrees_with_its_section_after_coming_back(self):
        for name, heading in ("comparison", "h2.case"), ("bench", "label + div h2"):
            self.open(name)
            # A page with this listener is loaded anew, as any is once the browser has dropped it from memory.
            self.browser.evaluate("addEventListener('unload', () => 0); choose(all('select')[0], 1)")
            self.browser.open((self.here / "small.html").as_uri())
            self.browser.back()
            self.browser.show_as()
            self.assertIn(*self.browser.evaluate(f"[all('select')[0].value, all('{heading}')[0].innerText]"))

    @unittest.skipUnless(shutil.which("pdftotext"), "poppler-utils is not installed")
    def test_paper_has_everything_in_colour(self):
        times = [one["seconds"] * 1e6 for one in self.results("bench")["results"]]
        for name, expected in {"bench": ["512 KiB", *(f"{time:.4g} us" for time in times if 1 <= time < 999)],
                               "relay": ["network.routing", "storage.latency"],
                               "comparison": ["The figures case"]}.items():
            self.open(name)
            self.browser.show_as(375, "dark")
            self.browser.evaluate("addEventListener('beforeprint', () => window.onPaper = look())")
            (self.directory / "page.pdf").write_bytes(self.browser.print_on_a4())
            look = self.browser.evaluate("onPaper")
            self.assertEqual((look["cut"], look["paper"]), ([], [255, 255, 255]))
            text = " ".join(execute(["pdftotext", "-raw", "page.pdf", "-"], cwd=self.directory).stdout.split())
            for words in expected:
                self.assertIn(words, text, name)
            self.assertEqual(self.browser.evaluate("look().text"), self.phone[name][0]["text"])
        self.assertEqual(text.count("Traffic between ranks"), 2)
        execute(["pdftoppm", "-r", 40, "-l", 2, "page.pdf", "page"], cwd=self.directory)
        pixels = b"".join(path.read_bytes() for path in self.directory.glob("page-*.ppm"))
        self.assertIn(bytes(dict(look["keys"])["compute"]) * 50, pixels)

    # ---- A run

    def test_large_and_long_runs_have_every_section_and_a_small_file(self):
        self.assertRegex(self.seen["large"]["headline"], r"^The predicted time is .*, for 16,384 ranks")
        for title in "Where the time goes", "The critical path", "Timeline", "Traffic between", "The network":
            self.assertIn(title, self.seen["large"]["text"])
        self.assertLess((self.here / "large.html").stat().st_size, 500e3)
        self.assertLess((self.here / "long.html").stat().st_size, 1e6)
        self.open("large")
        self.assertRegex(self.point(self.results("large")["simulated_seconds"] / 4, 3.5),
                         r"rank 768: MPI_Allreduce at scenes.c:\d+ .*\s+.*ranks 768\W1,023: 100% in MPI")

    def test_bars_hold_the_results(self):
        self.assertRegex(self.seen["small"]["text"], r"compute after MPI_\w+\s+scenes.c:\d+\s+1 ms")
        self.assertAlmostEqual(self.seen["small"]["bars"][0]["parts"]["compute"], 0.5, delta=0.01)
        bars = self.seen["comparison"]["bars"][:3]
        self.assertEqual([(bar["label"], round(bar["parts"].get("compute", 0), 1)) for bar in bars][1:],
                         [(f"{LONG}one", 0.5), (f"{LONG}two", 0)])
        parts = self.seen["mix"]["bars"][0]["parts"]
        self.assertAlmostEqual(parts["alone"] / parts["before its start"],
                               self.results("mix")["jobs"][0]["seconds"] / 100e-6, delta=0.05)

    def test_the_timeline_names_the_call_the_awaited_rank_and_the_path(self):
        self.assertEqual(self.seen["relay"]["charts"][0]["y"], ["0", "1", "2", "3"])
        self.assertLessEqual({"2 ms", "4 ms"}, set(self.seen["relay"]["charts"][0]["x"]))
        self.open("relay")
        said = self.point(3.5e-3, 1.5)
        self.assertRegex(said, r"rank 1: MPI_Recv at scenes.c:\d+ for 3(\.0\d+)? ms, waiting for rank 0\.")
        self.assertIn("The critical path is on rank 3.", said)
        self.assertIn("rank 2: computes for 1 ms", self.point(2.5e-3, 2.5))
        keys = dict(self.seen["relay"]["keys"])
        for row, key in (2.25, "compute"), (2.5, "critical path"), (0.5, "MPI_Recv"):
            self.assertEqual(self.place(2.5e-3, row)["colour"][:3], keys[key], key)

    def test_the_timeline_zooms(self):
        self.open("relay")
        for _ in range(2):  # from 8 ms to 200 us, and then to 4 us
            begin, end = self.browser.evaluate("look()")["charts"][0]["view"]
            for side, action in (-1, "Pressed"), (1, "Moved"), (1, "Released"):
                self.point(1.002e-3 + side * (end - begin) / 80, 0.5, action=action)
        chart = self.browser.evaluate("look()")["charts"][0]
        self.assertTrue(0.998e-3 < chart["view"][0] < 1.001e-3 < chart["view"][1] < 1.006e-3, chart["view"])
        self.assertTrue(2 < len(chart["x"]) == len(set(chart["x"])), chart["x"])
        self.assertIn("goes from rank 0 to rank 1", self.point(1.0006e-3, 0.5))
        self.browser.evaluate("all('button').find(one => one.innerText === 'Whole run').click()")
        self.assertEqual(self.browser.evaluate("look()")["charts"][0], self.seen["relay"]["charts"][0])

    def test_a_deadlocks_ranks_are_in_their_calls(self):
        self.assertIn("did not finish: deadlock", self.seen["stuck"]["headline"])
        self.open("stuck")
        end = self.results("stuck")["simulated_seconds"]
        for time in 0.95 * end, 1.03 * end:
            self.assertRegex(self.point(time, 5.5), r"rank 5: MPI_Recv at scenes.c:\d+, waiting for rank 6. It had not")

    def test_the_matrix_has_ticks_and_a_scale(self):
        chart = self.seen["large"]["charts"][1]
        self.assertEqual((chart["x"][0], chart["y"][0]), ("0", "0"))
        self.assertLessEqual({"4,096", "8,192"}, set(chart["x"]) & set(chart["y"]))
        self.open("relay")
        sent = self.results("relay")["matrix"]["bytes"]
        self.assertEqual(self.point(2.5, 1.5, chart=1), f"From rank 1 to rank 2: {sent[1][2]} B")
        self.assertRegex(self.seen["relay"]["text"], rf"B\s+{max(map(max, sent))} B\s")

    def test_bars_have_the_ranges(self):
        job = self.results("mix")["jobs"][0]
        for name, ranges in {"ranged": [self.results("ranged")["range_seconds"]],
                             "ranges": [case["range_seconds"] for case in self.results("ranges")["cases"]],
                             "sparse": [self.results("sparse")["results"][-1]["range_seconds"]],
                             "mix": [[100e-6 + end for end in job["range_seconds"]]]}.items():
            drawn = [end for bar in self.seen[name]["bars"] for end in bar.get("range") or []]
            expected = [end for ends in ranges for end in ends]
            self.assertGreater(expected[1], 1.3 * expected[0])
            self.assertGreaterEqual(len(drawn), len(expected))
            for end, seconds in zip(drawn, expected):
                self.assertAlmostEqual(end, seconds / max(expected), delta=0.01, msg=name)

    def test_the_answer_says_what_its_range_covers(self):
        answer = {name: self.seen[name]["text"].split("What was run")[0] for name in ("grown", "ranged")}
        self.assertRegex(answer["grown"], r"Its range is .*, for the calibration's error\.\s+It is extrapolated")
        self.assertNotIn("extrapolated", answer["ranged"])

    def test_more_steps_than_were_simulated(self):
        """Each step is a millisecond of compute and a barrier."""
        look = self.seen["more"]
        self.assertRegex(look["headline"], r"time is 1(\.00\d)? s, for 1,000 steps of 4 ranks")
        self.assertIn("computes for 100% of what was simulated", look["text"])
        self.assertAlmostEqual(look["bars"][2]["parts"]["steps"], 1, delta=0.01)
        self.assertLess(look["charts"][0]["view"][1], 0.02)
        for text in self.seen["slower"]["text"], self.printed["slower"]:
            self.assertRegex(text, r"3ms\s+4(\.00\d)? s\s+(7[5-9]|80)%")

    def test_a_replay_stands_beside_its_recording(self):
        bars = {bar["label"]: sum(bar["parts"].values()) for bar in self.seen["real"]["bars"]}
        run = self.results("real")
        barrier = next(call["seconds"] for call in run["calls"] if call["name"] == "MPI_Barrier")
        for name, ratio in ("the whole run", run["simulated_seconds"] / 4e-6), ("MPI_Barrier", barrier / 3e-6):
            self.assertAlmostEqual(bars[f"{name}, replayed"] / bars[f"{name}, recorded"], ratio, delta=0.005)

    def test_a_recording_is_not_set_beside_more_steps_than_it_has(self):
        """The machine is the recording's, so the times are the same."""
        self.assertIn("1,000 steps", self.seen["longer"]["headline"])
        self.assertEqual([round(sum(bar["parts"].values()), 2) for bar in self.seen["longer"]["bars"]
                          if re.search("recorded|replayed", bar["label"])], [1, 1])

    def test_a_replay_names_the_program(self):
        for name in "more", "slower":
            self.assertRegex(self.seen[name]["text"], r"recorded from\s+\S*scenes endless 0.004\n")

    def test_the_network_shows_the_load_of_its_links(self):
        """Three nodes send a MiB each to a fourth at 100 Gb/s. Of the eight links, one carries three, and three one."""
        load = 3 * 2**20 / 12.5e9 / self.results("mix")["run"]["simulated_seconds"]
        busiest, *others = self.seen["mix"]["links"][-1]
        self.assertAlmostEqual(busiest, load, delta=0.02)
        self.assertEqual(len(others), 7)
        self.assertAlmostEqual(others[0], load / 4, delta=0.02)

    # ---- Several runs

    def test_the_answer_comes_first(self):
        self.assertRegex(self.seen["sweep"]["headline"], "deadline of 300 us is .*price.node=1.* with 4 ranks")
        self.assertIn("is the fastest", self.seen["both"]["headline"])
        self.assertIn(f"{LONG}two failed", self.seen["comparison"]["text"])

    def test_a_case_has_one_range(self):
        self.open_changed("ranges", lambda results: results["cases"][0].update(range_seconds=[1e-6, 1e-3]))
        self.assertRegex(self.browser.evaluate("look().text"), r"\nrange\s+1 us to 1 ms, for the calibration's error\n")

    def test_a_mix_has_no_phases(self):
        """They would be those of its first job, with an end as long as the others last."""
        program = f"{harness.build('scenes.c')} race 20"
        (self.directory / "two.ini").write_text(f"[a]\nprogram = {program}\nranks = 2\n[b]\nprogram = {program}\n"
                                                "ranks = 2\nstart = 1s\n")
        smpi3("mix", "--report", "two.html", "two.ini", cwd=self.directory)
        self.browser.open((self.directory / "two.html").as_uri())
        self.assertNotIn("steps of", self.browser.evaluate("look().text"))

    def test_only_a_chart_of_points_is_said_to_mark_the_choice(self):
        def unprice(results):
            for point in results["points"]:
                point.update(price=0, chosen=True)

        self.open_changed("sweep", unprice)
        looks = self.browser.evaluate("lookThroughMenus()")
        self.assertEqual({(bool(look["charts"]), "filled point" in look["text"]) for look in looks},
                         {(True, True), (False, False)})

    def test_a_benchmarks_failures_are_in_its_answer(self):
        self.assertIn("1 of 2 simulations failed", self.seen["failing"]["text"].split("What was run")[0])

    def test_a_sweeps_charts_have_the_deadline_and_the_ranges(self):
        def widen(results):
            for point in results["points"]:
                point["range_seconds"] = [0.8 * point["simulated_seconds"], 1.25 * point["simulated_seconds"]]
            results["deadline_seconds"] = 700e-6

        self.open_changed("sweep", widen)
        look = self.browser.evaluate("look()")
        self.assertEqual({point["x"] for series in look["charts"][1]["series"].values() for point in series}, {2, 4, 8})
        red = dict(look["keys"])["deadline, 700 us"]
        for chart in 0, 1:
            self.assertIn(red, [self.place(2.5 + step / 100, 700e-6, chart)["colour"][:3] for step in range(9)])
            self.assertGreater(max(self.place(2 + step / 500, 2.4e-3, chart)["colour"][3] for step in (-1, 0, 1)), 0)
            self.assertEqual(self.place(2.2, 2.4e-3, chart)["colour"][3], 0)

    def test_values_with_units_lie_at_their_amounts(self):
        charts = {tuple(chart["x"]): chart for look in self.wide["units"] for chart in look["charts"]}
        expected = {("500ns", "1us"): [500e-9, 1e-6], ("4Gb/s", "1GB/s", "400Gb/s"): [0.5e9, 1e9, 50e9]}
        self.assertEqual({ticks: [point["x"] for point in next(iter(chart["series"].values()))]
                          for ticks, chart in charts.items()}, expected)
        self.assertTrue(any("are not joined" in look["text"] for look in self.wide["units"]))

    def test_a_linear_axis_reaches_the_ranges_and_the_deadline(self):
        for high, deadline in (5, 2), (2, 5):
            def stretch(results):
                for point in results["points"]:
                    point.update(simulated_seconds=1, range_seconds=[0.9, high])
                results["deadline_seconds"] = deadline

            self.open_changed("sweep", stretch)
            for chart in self.browser.evaluate("look().charts"):
                self.assertGreaterEqual(float(chart["y"][-1].removesuffix(" s")), 5)

    def test_a_benchmarks_headline_names_the_fastest_of_its_table(self):
        def let_auto_win(results):
            results["results"] = [{"algorithm": algorithm, "ranks": 8, "bytes": size, "seconds": seconds}
                                  for size, times in {8: (1, 5, 4), 16: (2, 2, 3), 32: (4, 4, 3)}.items()
                                  for algorithm, seconds in zip(("auto", "ring", "tree"), times)]

        self.open_changed("bench", let_auto_win)
        self.assertIn("8 ranks, the fastest is auto at 8 B, ring at 16 B, tree at 32 B.",
                      self.browser.evaluate("look().headline"))

    def test_a_benchmark_shows_its_bound_and_the_path_of_one_call(self):
        results, look = self.results("sparse")["results"], self.seen["sparse"]
        self.assertEqual([point["y"] for point in look["charts"][0]["series"]["lower bound"]],
                         [result["lower_bound"]["seconds"] for result in results])
        bar = look["bars"][0]
        self.assertAlmostEqual(sum(bar["parts"].values()), 1 / 1.5, delta=0.01)
        self.assertAlmostEqual(bar["limit"], results[-1]["lower_bound"]["seconds"] / results[-1]["range_seconds"][1],
                               delta=0.01)

    def test_no_line_joins_sizes_that_are_far_apart(self):
        self.open("sparse")
        times = [one["seconds"] for one in self.results("sparse")["results"]]
        self.assertGreater(self.place((8 * 16) ** 0.5, (times[0] + times[1]) / 2)["colour"][3], 128)
        heights = [times[1] * (times[2] / times[1]) ** (step / 300) for step in range(300)]
        column = self.browser.evaluate(f"{heights}.map(y => place(0, 700, y).colour.slice(0, 3))")
        self.assertNotIn(dict(self.seen["sparse"]["keys"])["ring"], column)

    # ---- The export for Perfetto, in the same browser

    def test_devtools_read_the_exported_timeline(self):
        path = self.directory / "timeline.json"
        harness.run(harness.build("scenes.c"), 4, ["relay", 2], ppn=2, options=["--timeline", path])
        events = json.loads(path.read_text())["traceEvents"]
        self.browser.open("devtools://devtools/bundled/trace_app.html")
        tracks = self.browser.evaluate(f"readInDevtools({json.dumps(events)})")
        self.assertEqual({name: round(times["compute"]) for name, times in tracks.items()},
                         {f"rank {rank} (node {rank // 2}), core": 2000 for rank in range(4)})
        self.assertAlmostEqual(tracks["rank 2 (node 1), core"]["MPI_Recv"], 5000, delta=20)
        order = {event["pid"]: event["args"]["sort_index"] for event in events if "sort_index" in event["name"]}
        self.assertEqual(order, {1: 0, 2: 1, 3: 2, 4: 3})
