"""The files that `smpi3 report` reads, as users save or damage them."""
import json

import harness
from harness import smpi3


class Input(harness.Case):
    def report(self, content, **how):
        (self.directory / "in.json").write_bytes(content)
        return smpi3("report", "in.json", cwd=self.directory, **how)

    def test_a_file_saved_on_windows_gives_the_same_page(self):
        clean = json.dumps(harness.run(harness.build("scenes.c"), 2, ["message", 8]).json, indent=1).encode()
        self.report(clean)
        page = (self.directory / "in.html").read_bytes()
        self.report(b"\xef\xbb\xbf\r\n" + clean.replace(b"\n", b"\r\n"))
        self.assertEqual((self.directory / "in.html").read_bytes(), page)

    def test_a_bad_file_is_named_and_the_old_page_is_kept(self):
        (self.directory / "in.html").write_text("earlier")
        for content, expected in [
            (b"", "in.json:1: not whole JSON"),
            (b'{\n"format": "smpi3-run",\n"version": 1,\n"cal', "in.json:4: not whole JSON"),
            (b"[1]", "not a file that smpi3's --json wrote"),
            (b'{"format": "smpi3-run", "version": 2}', "has version 2"),
            (b'{"format": "smpi3-run", "version": 1}', "not a whole smpi3-run"),
            (b'{"format": "smpi3-sweep", "version": 1, "points": 3, "axes": []}', "not a whole smpi3-sweep"),
            (b'{"format": "smpi3-other", "version": 1}', "no page for its format"),
        ]:
            with self.subTest(content):
                self.assertIn(expected, self.report(content, status=2).stderr)
                self.assertEqual((self.directory / "in.html").read_text(), "earlier")
