"""An installed tree, the tarballs and the Debian package work on their own, wherever they are put."""
import os
import re
import shutil
import subprocess
import tarfile
import unittest

import harness
from harness import BUILD, ROOT, execute

PROJECT = ROOT / "tests/system/project"


def without_checkout(command):
    """Covers the source and build directories with empty ones, where the system lets us."""
    hiding = ["unshare", "--map-root-user", "--mount", "sh", "-c",
              'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"', "sh", BUILD, ROOT]
    return [*hiding, *command] if subprocess.run([*hiding, "true"], capture_output=True).returncode == 0 else command


class Tree(harness.Case):
    def use(self, prefix):
        """Builds and runs a program, on a platform that comes with the tree, and makes its page."""
        shutil.copy(PROJECT / "sum.c", self.directory)
        platform = sorted((ROOT / "platforms").glob("*.ini"))[0].stem
        script = f"""smpi3cc sum.c -o sum && smpi3run -n 8 --platform {platform} --report page.html ./sum &&
                     smpi3 run -n 2 --ppn 1 --set network.model=flow ./sum &&
                     smpi3 run -n 3 --ranks-as processes ./sum"""
        result = execute(without_checkout(["sh", "-c", script]), cwd=self.directory,
                         env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
        self.assertEqual(result.stdout, "8 ranks sum to 28\n2 ranks sum to 1\n3 ranks sum to 3\n")
        self.assertIn("Chart.js", (self.directory / "page.html").read_text())

    def predict(self, prefix):
        """Goes from a small run to a large one on a calibrated platform, and records under a real MPI."""
        for source in PROJECT / "sum.c", next(prefix.rglob("examples/solver.c")):
            shutil.copy(source, self.directory)
        script = """smpi3cc -O2 solver.c -o solver && smpi3 run -q -n 27 --compute none --record 27.trace.gz ./solver &&
                    smpi3 replay --extrapolate -n 64 --platform archer2 --ppn 16 27.trace.gz &&
                    mpicc.mpich sum.c -o real && mpiexec.mpich -n 2 smpi3 record -o 2.trace ./real &&
                    smpi3 replay 2.trace"""
        result = execute(without_checkout(["sh", "-c", script]), cwd=self.directory,
                         env={"PATH": f"{prefix}/bin:{os.environ['PATH']}"})
        self.assertRegex(result.stderr, r"for 64 ranks on 4 nodes \(platform archer2\)\n(.*\n)*  range ")
        self.assertRegex(result.stderr, r"for 2 ranks .*\n(.*\n)*  recorded ")


class Installed(Tree):
    @classmethod
    def setUpClass(cls):
        first = harness.scratch() / "first"
        execute(["cmake", "--install", BUILD, "--prefix", first])
        execute([first / "bin/smpi3cc", PROJECT / "sum.c", "-o", harness.scratch() / "older"])
        cls.prefix = first.rename(harness.scratch() / "moved here")

    def test_it_works_once_moved(self):
        self.use(self.prefix)

    def test_the_main_job(self):
        execute(["cmake", "--install", BUILD, "--prefix", self.directory / "tree"])
        self.predict(self.directory / "tree")

    def test_the_recorder_names_a_path_that_the_loader_cannot_take(self):
        result = execute([self.prefix / "bin/smpi3", "record", "-o", "trace", "true"], cwd=self.directory, status=2)
        self.assertIn("its path has a space", result.stderr)

    def test_a_program_from_before_the_move_still_runs(self):
        result = execute([self.prefix / "bin/smpi3run", "-n", 2, harness.scratch() / "older"])
        self.assertEqual(result.stdout, "2 ranks sum to 1\n")

    def test_nothing_leads_back_to_the_build(self):
        for path in self.prefix.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(self.prefix.resolve()), path)
            if path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
                self.assertNotIn(str(BUILD), execute(["objdump", "-p", path]).stdout)

    def test_nothing_can_be_taken_for_the_systems_mpi(self):
        self.assertEqual({path.name for path in self.prefix.iterdir()}, {"bin", "lib", "share"})
        self.assertEqual({path.name for path in (self.prefix / "lib").iterdir()}, {"cmake", "pkgconfig", "smpi3"})
        for pattern in ("bin/*", "lib/cmake/*", "lib/pkgconfig/*", "share/man/*/*"):
            self.assertEqual({path.name[:5] for path in self.prefix.glob(pattern)}, {"smpi3"})

    def test_pkg_config(self):
        script = f'eval "cc {PROJECT}/sum.c $(pkg-config --cflags --libs smpi3)" && ./a.out'
        result = execute(["sh", "-c", script], cwd=self.directory,
                         env={"PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig"})
        self.assertEqual(result.stdout, "1 ranks sum to 0\n")

    def test_cmake_package(self):
        execute(["cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={self.prefix}", PROJECT / "with_package"],
                cwd=self.directory)
        self.assertIn("5 ranks sum to 10", execute(["ninja", "run"], cwd=self.directory).stdout)

    def test_man_pages(self):
        pages = self.prefix / "share/man/man1"
        commands = re.findall(r"^  (\w+)  ", harness.smpi3("--help").stdout, re.MULTILINE)
        programs = [path.name for path in (self.prefix / "bin").iterdir()]
        self.assertEqual({page.stem for page in pages.iterdir()}, {*programs, *(f"smpi3-{name}" for name in commands)})
        shown = execute(["man", "--warnings", "-l", pages / "smpi3-sweep.1"], env={"LC_ALL": "C"})
        self.assertEqual(shown.stderr, "")
        self.assertRegex(shown.stdout, r"^SMPI3-SWEEP\(1\)")
        self.assertRegex(shown.stdout, r"--deadline TIME\s+Name the cheapest")


class Packages(Tree):
    def pack(self, *options):
        execute(["cpack", "-B", self.directory / "packed", *options], cwd=BUILD, timeout=300)
        return next((self.directory / "packed").glob("smpi3*"))

    def test_binary_tarball(self):
        execute(["tar", "xf", self.pack("-G", "TGZ")], cwd=self.directory)
        self.use(next(self.directory.glob("smpi3-*")))
        self.predict(next(self.directory.glob("smpi3-*")))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this is not Debian")
    def test_debian_package(self):
        package = self.pack("-G", "DEB")
        needs = execute(["dpkg-deb", "--field", package, "Depends"]).stdout
        self.assertIn("libhwloc", needs)
        self.assertNotIn("mpich", needs)
        execute(["dpkg-deb", "--extract", package, self.directory / "root"])
        self.use(self.directory / "root/usr")
        self.predict(self.directory / "root/usr")

    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a clone")
    def test_source_tarball_has_the_project_and_no_build(self):
        with tarfile.open(self.pack("--config", "CPackSourceConfig.cmake")) as archive:
            packed = {member.name.split("/", 1)[1] for member in archive if not member.isdir()}
        self.assertEqual(set(execute(["git", "ls-files"], cwd=ROOT).stdout.splitlines()) - packed, set())
        self.assertEqual([name for name in packed if name.startswith(("build", ".git/"))], [])
