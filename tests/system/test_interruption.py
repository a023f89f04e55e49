"""A run that the user stops gives its results so far."""
import json
import os
import signal
import subprocess
import time

import harness

KINDS = ("fibers", "processes")


class Interruption(harness.Case):
    def start(self, kind, way, *options, before=()):
        mark = self.directory / "mark"
        mark.unlink(missing_ok=True)
        command = [*before, harness.BIN / "smpi3", "run", "-n", "3", "--ranks-as", kind, *options,
                   harness.build("ranks/endless.c"), way, mark]
        launcher = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                    text=True, start_new_session=True)
        self.addCleanup(launcher.communicate)
        self.addCleanup(launcher.kill)
        harness.wait_until(mark.exists)
        return launcher

    def expect_results(self, kind, way, number, send):
        path = self.directory / f"{kind}-{way}-{number}.json"
        launcher = self.start(kind, way, "--json", path)
        send(launcher.pid, number)
        self.assertEqual(launcher.wait(30), -number, (kind, way))
        self.assertIn(f"interrupted by {number.name} at", launcher.stderr.read())
        self.assertEqual(launcher.stdout.read().splitlines(), [f"rank {rank} began" for rank in range(3)])
        results = json.loads(path.read_text())
        self.assertEqual((results["ending"], results["fault"]["stuck_ranks"]), ("interrupted", 3))
        self.assertGreater(results["simulated_seconds"], 0)

    def test_whatever_the_ranks_are_doing(self):
        for kind in KINDS:
            for way in "communicate", "compute", "allocate", "read":
                self.expect_results(kind, way, signal.SIGTERM, os.kill)

    def test_a_terminal_signals_the_whole_group(self):
        for kind in KINDS:
            for way, number in ("communicate", signal.SIGINT), ("compute", signal.SIGHUP):
                self.expect_results(kind, way, number, os.killpg)

    def test_the_two_signals_of_timeout_are_one_request(self):
        for kind in KINDS:
            self.expect_results(kind, "read", signal.SIGTERM, lambda *request: (os.kill(*request), os.killpg(*request)))

    def test_a_second_signal_ends_a_report_that_is_stuck(self):
        for kind in KINDS:
            launcher = self.start(kind, "communicate")
            with open(f"/proc/{launcher.pid}/fd/2", "wb", buffering=0) as errors:
                os.set_blocking(errors.fileno(), False)
                while errors.write(b"."):
                    continue
            launcher.send_signal(signal.SIGINT)
            time.sleep(0.3)
            launcher.send_signal(signal.SIGINT)
            self.assertEqual(launcher.wait(30), -signal.SIGINT)

    def test_nohup_is_respected(self):
        for kind in KINDS:
            launcher = self.start(kind, "communicate", before=["nohup"])
            os.killpg(launcher.pid, signal.SIGHUP)
            launcher.send_signal(signal.SIGTERM)
            self.assertEqual(launcher.wait(30), -signal.SIGTERM)
