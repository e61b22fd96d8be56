"""The HTML page's findings, model charts, timeline, samples and comparison, also in a notebook."""

import html
import json
import sys

import harness
from page import PageCase, launch, micros, span

US = 1000
HOSTILE = "</script><img src=x onerror=alert(1)>"
# The share of the timeline's width that is painted, in each eighth of one line.
EIGHTHS = """(() => {
    const {width} = node, copy = new OffscreenCanvas(width, 1).getContext('2d');
    copy.drawImage(node, 0, -26 - 20 * %d);
    const {data} = copy.getImageData(0, 0, width, 1);
    const shares = Array(8).fill(0);
    for (let x = 0; x < width; x++)
        if (Math.abs(data[4 * x] - data[4 * x + 2]) > 15)
            shares[Math.floor(8 * x / width)] += 8 / width;
    return shares.map(Math.round).join('');
})()"""


def training():
    """Four steps of 1 ms. In each the GPU computes for 800 us and copies for 100 us."""
    inputs = {"Input Dims": [[1000, 1000], [1000, 1000]], "Input type": ["float", "float"]}
    events = []
    for step in range(4):
        now = step * 1000 * US
        events += [
            span(f"ProfilerStep#{step}", now, 1000 * US, cat="user_annotation"),
            span("nn.Module: Net_0", now + US, 50 * US, cat="python_function"),
            span("nn.Module: Linear_0", now + 2 * US, 40 * US, cat="python_function"),
            span("aten::mm", now + 3 * US, 30 * US, cat="cpu_op", args=inputs),
            *launch(HOSTILE, now + 4 * US, now + 50 * US, 800 * US),
            *launch("Memcpy DtoD", now + 60 * US, now + 850 * US, 100 * US, "gpu_memcpy"),
            span("cudaDeviceSynchronize", now + 70 * US, 900 * US, cat="cuda_runtime"),
        ]
    for time_us, size in [(0, 1024), (1000, 3072), (1001, -3072), (2000, 1024), (3999, -2048)]:
        figures = {"Bytes": size, "Device Type": 1}
        place = {"pid": 1, "tid": 1, "ts": micros(time_us * US)}
        events.append({"ph": "i", "name": "[memory]", **place, "args": figures})
    return events


class Charts(PageCase):
    def details(self):
        pairs = self.browser.each(".details dl > div", "[...node.children].map(n => n.textContent)")
        return dict(pairs)

    def mouse(self, kind, share, **fields):
        box = self.one("canvas", "node.getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + share * box["width"], "y": box["y"] + 54}
        self.browser.call("Input.dispatchMouseEvent", type=kind, **place, **fields)
        self.browser.settle()

    def test_a_run_that_keeps_its_gpu_busy(self):
        options = ["--peak", "10,1000", "--skip-steps", "1"]
        self.show(training(), *options[:2], height=2000)
        first = json.loads(self.scopetab("explain", self.trace, "--format", "json").stdout)
        self.assertEqual(first["findings"][0]["code"], "gpu_bound")
        self.assertEqual(self.one(".headline"), first["findings"][0]["message"])
        shares = "[...node.children].map(part => [part.className, +part.style.flexGrow])"
        parts = [["compute", 0.8], ["copy", 0.1], ["host", 0.1]]
        self.assertEqual(self.browser.each(".stack", shares), [parts] * 4)
        self.assertEqual(self.browser.each(".module .name"), ["Net_0", "Linear_0"])
        # 2 GFLOP in 800 us, under a roof of 10 TFLOP/s.
        self.assertRegex(self.one(".plot circle"), r"(?s)^aten::mm.*2\.50 TFLOP/s.*25\.00%")
        self.assertIn("peak 4.00 KiB", self.one(".memory .strips"))
        # A quarter of the peak is held at first, then comes the spike, and then half is held.
        points = [(75, 80), (75, 70), (150.5, 1), (450, 55), (450, 45)]
        filled = [f"node.isPointInFill({{x: {x}, y: {y}}})" for x, y in points]
        held = self.one(".curve path", f"[{','.join(filled)}]")
        self.assertEqual(held, [True, False, True, True, False])
        self.browser.click(".plot circle")
        self.assertEqual(self.one("nav [aria-selected=true]"), "Roofline")

        self.tab("Timeline")
        self.search("onerror")
        self.assertRegex(self.one(".status"), r"^4 of \d+ events found")
        self.browser.press("n", "n")
        self.assertEqual(self.selected(), HOSTILE)
        wanted = {"Start": "1.050ms", "After its launch": "46.000us", "Launched by": "aten::mm"}
        self.assertLessEqual(wanted.items(), self.details().items())

        self.open("report", self.trace, *options)
        self.assertEqual(self.one(".typical .muted"), "1.00 ms, from 3 steps")
        self.browser.resize(380, 700)
        self.browser.settle()
        self.assertEqual(self.one(".summary", "node.scrollWidth - node.clientWidth"), 0)
        self.assertEqual(self.one("html", "node.scrollWidth"), 380)

    def test_the_timeline_paints_events_where_they_were_and_zooms_to_each(self):
        dense = [span("tick", 500 * US + 40 * i, 39) for i in range(3125)]
        self.show([span("main", 0, 1000 * US), span("load", 125 * US, 250 * US), *dense])
        self.tab("Timeline")
        self.assertEqual(self.one(".status"), "3,127 events")
        lines = [self.one("canvas", EIGHTHS % line) for line in (1, 2, 3)]
        self.assertEqual(lines, ["11111111", "01101000", "00000000"])
        self.mouse("mouseWheel", 0, deltaX=0, deltaY=-150, modifiers=2)
        self.assertEqual(self.one("canvas", EIGHTHS % 2), "00111100")
        self.mouse("mousePressed", 0.75, button="left", clickCount=1)
        self.mouse("mouseMoved", 0.5, button="left", buttons=1)
        self.mouse("mouseReleased", 0.5, button="left", clickCount=1)
        self.assertEqual(self.one("canvas", EIGHTHS % 2), "11110011")
        self.browser.press("Home", "ArrowDown", "ArrowDown", "ArrowRight", "Enter")
        self.assertEqual((self.selected(), self.details()["Start"]), ("tick", "500.040us"))
        self.assertIn("showing 47.000ns", self.one(".range"))
        self.browser.press(" ")
        self.assertEqual(self.one("canvas", EIGHTHS % 1), "00000000")

    def test_levels_that_the_timeline_leaves_out_are_counted(self):
        self.show([span("down", i, 1000 - 2 * i) for i in range(130)])
        self.tab("Timeline")
        self.assertEqual(self.one(".status"), "128 events")
        self.assertEqual(self.one(".capped"), "Left out: 2 events under more than 128 levels.")

    def test_samples_beside_scopes_have_a_table_and_a_flame_graph(self):
        (self.folder / "stacks.folded").write_text("main;parse 30\nmain;sort 70\n")
        self.open("report", self.write_trace([span("scope", 0, 100)]), "stacks.folded")
        self.tab("Functions")
        self.assertEqual(self.names(), ["sort", "parse", "main"])
        self.browser.press("Enter")
        shares = {"All sampled CPU time": 1, "main": 1, "sort": 0.7, "parse": 0.3}
        self.assertEqual((self.frames(), self.one(".found .name")), (shares, "sort"))

    def test_waits_are_not_called_cpu_time(self):
        if harness.SANITIZE:
            self.skipTest("an interpreter cannot load a sanitized library")
        self.scopetab(
            "run", "-o", "a.sctab", "--", sys.executable, "-c", "import time; time.sleep(.4)"
        )
        self.open("report", "a.sctab")
        if "Waits" not in self.browser.each("[role=tab]"):
            self.skipTest("waits cannot be sampled here")
        self.open("report", "a.sctab", "--samples", "wait")
        self.assertIn("Most self wait time", self.browser.each(".caption h2"))
        self.tab("Flame graph")
        self.assertEqual(self.frames()["All wait time"], 1)

    def test_allocations_have_a_table_and_a_flame_graph_of_bytes(self):
        if harness.SANITIZE:
            self.skipTest("an interpreter cannot load a sanitized library")
        program = [sys.executable, "-c", "held = bytearray(64 << 20)"]
        self.scopetab("run", "--memory", "-o", "a.sctab", "--", *program)
        if "table:allocations" not in self.scopetab("report", "a.sctab", "--format=html").stdout:
            self.skipTest("this build does not find who allocated")
        for options in ([], ["--view", "allocations"], ["--samples", "heap"]):
            with self.subTest(options):
                self.open("report", "a.sctab", *options)
                self.tab("Summary")
                self.assertRegex(self.browser.each(".rank.bytes")[0], r"6\d\.\d\d MiB")
                self.tab("Flame graph")
                self.browser.click(".toolbar button", "Memory at the peak")
                self.assertEqual(self.frames()["All memory at the peak"], 1)

    def test_a_comparison_colours_what_changed(self):
        sides = {
            "before": {"same": 200, HOSTILE: 100, "faster": 400, "gone": 300},
            "after": {"same": 200, HOSTILE: 700, "faster": 100},
        }
        for side, times in sides.items():
            (self.folder / side).mkdir()
            events, now = [span("main", 0, 10**9)], 0
            for name, ms in times.items():
                events.append(span(name, now, ms * 10**6))
                now += ms * 10**6
            for run in range(3):
                (self.folder / side / f"{run}.json").write_text(json.dumps(events))
        self.open("diff", "before", "after")
        self.assertIn(f"Regression in {HOSTILE}", self.one(".headline"))
        self.assertEqual(self.browser.each(".rank.better .name"), ["faster", "gone"])
        self.tab("Flame graph")
        widths = {"All CPU time after": 1, "main": 1, HOSTILE: 0.7, "same": 0.2, "faster": 0.1}
        self.assertEqual(self.frames(), widths)
        colour = r"getComputedStyle(node.parentNode).backgroundColor.match(/\d+/g).map(Number)"
        colours = self.browser.each(".frame .name", f"[node.textContent, {colour}]")
        redness = {name: red - blue for name, (red, _, blue) in colours}
        self.assertTrue(redness[HOSTILE] > 50 > redness["same"] == 0 > -50 > redness["faster"])
        self.assertIn("+600.00%", self.browser.each(".frame small"))
        self.browser.click(".toolbar button", "CPU time before")
        self.assertEqual(self.frames()["gone"], 0.3)
        self.tab("Table")
        self.assertEqual(self.one(".row.worse > :first-child"), HOSTILE)
        self.scopetab("diff", "before", "after", "-o", "a.html", "--fail-above", "5%", status=3)
        self.assertIn("table:paths", (self.folder / "a.html").read_text())

    def test_every_tab_works_in_a_notebooks_sandbox(self):
        page = self.scopetab("report", self.write_trace(training()), "--format", "html").stdout
        probe = """<script>
            const faults = [];
            addEventListener('error', (event) => faults.push(event.message));
            addEventListener('load', () => {
                const focused = document.activeElement.tagName;
                for (const tab of document.querySelectorAll('[role=tab], #theme')) tab.click();
                const panels = document.querySelectorAll('[role=tabpanel]').length;
                const missing = document.querySelectorAll('[role=tab]').length - panels;
                parent.postMessage([faults, focused, panels > 5, missing], '*');
            });
        </script>"""
        framed = html.escape(page.replace("</body>", f"{probe}</body>"))
        notebook = self.folder / "notebook.html"
        notebook.write_text(
            "<script>answer = new Promise(done => onmessage = event => done(event.data))</script>"
            f'<iframe sandbox="allow-scripts" width="900" height="720" srcdoc="{framed}"></iframe>'
        )
        self.browser.open(notebook)
        self.assertEqual(self.browser.evaluate("answer"), [[], "BODY", True, 0])
        self.assertEqual(self.browser.faults, [])


if __name__ == "__main__":
    harness.main()
