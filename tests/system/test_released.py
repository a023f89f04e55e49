"""Programs, plug-ins and files of an earlier release still work, and get the times that it predicted."""
import json
import re
import shutil

import harness

RELEASE = harness.ROOT / "tests" / "released" / "e00b3df"


class Released(harness.Case):
    def setUp(self):
        shutil.copytree(RELEASE, self.directory, dirs_exist_ok=True)

    def smpi3(self, *words):
        return harness.smpi3(*words, cwd=self.directory)

    def stored(self, name):
        return json.loads((self.directory / name).read_text())

    def compile(self, source, output, header, *flags):
        """With the release's own headers, as its users' binaries were. Its guard keeps today's header out."""
        harness.execute([harness.BIN / "smpi3cc", "-include", f"include/smpi3/{header}.h", source,
                         "-o", output, *flags], cwd=self.directory)

    def assert_has_members(self, old, new, path):
        if isinstance(old, dict):
            for key, value in old.items():
                self.assertIn(key, new, path)
                self.assert_has_members(value, new[key], f"{path}.{key}")
        elif isinstance(old, list) and old and new:
            self.assert_has_members(old[0], new[0], path + "[]")

    def test_predicted_times(self):
        self.compile("program.c", "program", "hints")
        for plugin, header in ("collective", "collective"), ("nic", "model"), ("network", "model"):
            self.compile(f"{plugin}_plugin.c", f"{plugin}_plugin.so", header, "-shared", "-fPIC")
        for command, seconds in self.stored("times.json").items():
            with self.subTest(command):
                verb, *rest = command.split()
                output = self.smpi3(verb, "-q", "--json", "now.json", *rest).stdout
                self.assertAlmostEqual(self.stored("now.json")["simulated_seconds"] / seconds, 1, delta=0.02)
                if verb == "run":
                    self.assertEqual(output, f"sum {sum(range(int(rest[1])))}, samples 2\n")

    def test_a_plugin_keeps_a_name_that_has_been_shipped_since(self):
        self.compile("program.c", "program", "hints")
        head, algorithm = (self.directory / "collective_plugin.c").read_text().rstrip(");\n").split("SMPI3_ALGORITHMS(")
        renamed = ",".join(algorithm.replace("recursive-multiplying", name) for name in ("bine", "swing"))
        (self.directory / "own.c").write_text(f"{head}SMPI3_ALGORITHMS({renamed});")
        self.compile("own.c", "old.so", "collective", "-shared", "-fPIC")
        harness.execute([harness.BIN / "smpi3cc", "-shared", "-fPIC", "own.c", "-o", "new.so"], cwd=self.directory)
        command, seconds = next(item for item in self.stored("times.json").items() if "collective_plugin" in item[0])
        for plugin in "old.so", "new.so":
            own = command.replace("collective_plugin.so", plugin).replace("recursive-multiplying", "swing")
            verb, *rest = own.split()
            self.smpi3(verb, "--json", "now.json", *rest)
            self.assertAlmostEqual(self.stored("now.json")["simulated_seconds"] / seconds, 1, delta=0.02)
        bench = "bench allreduce -n 4 --sizes 8 --plugin old.so".split()
        self.assertEqual(len(re.findall("^swing ", self.smpi3(*bench).stdout, re.MULTILINE)), 1)
        second = harness.smpi3(*bench, "--plugin", "new.so", cwd=self.directory, status=2)
        self.assertIn("a name that is taken", second.stderr)

    def test_one_source_may_include_every_header(self):
        headers = sorted((harness.ROOT / "include").rglob("*.h"))
        self.assertGreaterEqual(len(headers), 4)
        (self.directory / "all.c").write_text("".join(f'#include "{header}"\n' for header in headers))
        for language, standard in ("c", "c99"), ("c++", "c++11"):
            harness.execute([harness.BIN / "smpi3cc", "-x", language, f"-std={standard}", "-Wall", "-Wextra",
                             "-pedantic", "-Werror", "-fsyntax-only", "all.c"], cwd=self.directory)

    def test_a_colon_stays_an_argument(self):
        self.compile("program.c", "program", "hints")
        wrapper = ["sh", "-c", 'echo "$*"; exec ./program', "sh"]
        for arguments in "1 : 10 sort", "-d : sort", "-d : -n 4", "1 : 10 -n 4 x", "-d : -k 2 ./program", "-d : -f 1 x":
            for verb in ("run",), ("sweep", "--state", "points"):
                result = self.smpi3(*verb, "-n", 1, *wrapper, *arguments.split())
                printed = result.stdout if verb == ("run",) else next(self.directory.glob("points/*.log")).read_text()
                self.assertIn(arguments, printed.splitlines())

    def test_results_open_and_keep_their_members(self):
        self.compile("program.c", "program", "hints")
        commands = {"run": "run -n 4 --ppn 2 --compute none ./program",
                    "comparison": "compare -n 4 --compute none --platform ethernet --platform infiniband ./program",
                    "sweep": "sweep -n 2,4 --compute none ./program",
                    "bench": "bench allreduce ring -n 8 --ppn 1 --sizes 8"}
        for kind, command in commands.items():
            with self.subTest(kind):
                self.smpi3("report", f"{kind}.json")
                self.assertIn("ring" if kind == "bench" else "./program", (self.directory / f"{kind}.html").read_text())
                verb, *rest = command.split()
                self.smpi3(verb, "--json", f"new-{kind}.json", *rest)
                self.assert_has_members(self.stored(f"{kind}.json"), self.stored(f"new-{kind}.json"), kind)

    def test_measurements_fit_as_they_did(self):
        output = self.smpi3("calibrate", "calibration.csv", "--set", "network.shape=2x2", "-o", "new.ini").stdout
        self.assertLess(float(re.search(r"Fitted to 31 points: median error ([\d.]+)%", output)[1]), 2)
