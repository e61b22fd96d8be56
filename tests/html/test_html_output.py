"""Writing the HTML report, which needs no browser."""

import resource
import signal
import subprocess

import harness
from page import span


class Output(harness.Case):
    def setUp(self):
        super().setUp()
        self.trace = self.write_trace([span(f"name{i}", 10 * i, i % 9) for i in range(5000)])

    def test_a_write_that_fails_among_the_data_leaves_the_earlier_file_whole(self):
        self.scopetab("report", self.trace, "-o", "report.html")
        whole = (self.folder / "report.html").read_bytes()
        self.assertTrue(whole.startswith(b"<!DOCTYPE html>") and whole.endswith(b"</html>\n"))

        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2,) * 2)

        result = self.scopetab(
            "report", self.trace, "-o", "report.html", status=1, preexec_fn=limit_files
        )
        self.assertIn("report.html", result.stderr)
        self.assertEqual((self.folder / "report.html").read_bytes(), whole)

    def test_a_closed_pipe_ends_quietly(self):
        command = [harness.SCOPETAB, "report", self.trace, "--format", "html"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.read(9), b"<!DOCTYPE")
            process.stdout.close()
            self.assertEqual(process.stderr.read(), b"")
        self.assertIn(process.returncode, (0, -signal.SIGPIPE))


if __name__ == "__main__":
    harness.main()
