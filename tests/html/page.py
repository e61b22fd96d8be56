"""What the tests of the HTML report share: trace events, and one browser for each test class."""

import unittest

import harness
from browser import CHROMIUM, Browser


def micros(ns):
    """As text, which the importer reads exactly."""
    return f"{ns // 1000}.{ns % 1000:03}"


def span(name, start_ns, duration_ns, **fields):
    times = {"ts": micros(start_ns), "dur": micros(duration_ns)}
    return {"ph": "X", "name": name, "pid": 1, "tid": 1, **times, **fields}


def launch(name, at_ns, start_ns, duration_ns, category="kernel", pid=1):
    """An API call that takes no time, and the device work that it starts."""
    link = {"correlation": at_ns, "device": 0, "stream": 7}
    return [
        span("launch", at_ns, 0, cat="cuda_runtime", args=link, pid=pid),
        span(name, start_ns, duration_ns, cat=category, args=link, pid=0, tid=7),
    ]


@unittest.skipUnless(CHROMIUM, "Chromium is not installed")
class PageCase(harness.Case):
    """Every test also checks that the page raised no error and asked for nothing but itself."""

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, events, *options, height=900):
        self.trace = self.write_trace(events)
        self.open("report", self.trace, *options, height=height)

    def open(self, *arguments, height=900):
        page = self.folder / "report.html"
        self.scopetab(*arguments, "--format", "html", "-o", page)
        self.browser.resize(1240, height)
        self.browser.open(page)
        self.addCleanup(self.check_quiet, page)

    def check_quiet(self, page):
        self.assertEqual(self.browser.faults, [])
        self.assertEqual(self.browser.requests, [page.as_uri()])

    def tab(self, label):
        self.browser.click("[role=tab]", label)

    def search(self, text):
        self.browser.press("/", *text, "Enter")

    def names(self):
        return self.browser.each(".row > :first-child .name")

    def one(self, selector, value="node.textContent"):
        (found,) = self.browser.each(selector, value)
        return found

    def selected(self):
        return self.one(".details h2")

    def frames(self):
        """The labelled frames' shares of the graph's width, by name."""
        share = "node.parentNode.offsetWidth / node.closest('.frames').offsetWidth"
        pairs = self.browser.each(".frame .name", f"[node.textContent, {share}]")
        return {name: round(width, 2) for name, width in pairs}
