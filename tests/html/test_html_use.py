"""The HTML report under a mouse and a keyboard."""

import itertools

import harness
from page import PageCase, launch, span

US = 1000
# Self times: main 100, load 50, parse 250, solve 400, lex 150 + 50 us. Device: gemm 300, copy 100.
PROGRAM = [
    span("main", 0, 1000 * US),
    span("load", 0, 450 * US),
    span("parse", 10 * US, 400 * US),
    span("lex", 20 * US, 150 * US),
    span("solve", 500 * US, 450 * US),
    span("lex", 600 * US, 50 * US),
]
WORK = [
    *launch("gemm", 700 * US, 700 * US, 300 * US),
    *launch("copy", 5 * US, 0, 100 * US, "gpu_memcpy"),
]


class Table(PageCase):
    def test_a_heading_sorts_and_then_reverses(self):
        self.show(PROGRAM)
        self.tab("Table")
        self.assertEqual(self.names(), ["main", "load", "solve", "parse", "lex"])
        self.browser.click(".head button", "Self CPU %")
        self.assertEqual(self.names(), ["solve", "parse", "lex", "main", "load"])
        self.browser.click(".head button", "Self CPU %")
        self.assertEqual(self.names(), ["load", "main", "lex", "parse", "solve"])
        self.assertEqual(self.one("[aria-sort=ascending]"), "Self CPU %")
        self.browser.click(".head button", "Name")
        self.assertEqual(self.names(), ["lex", "load", "main", "parse", "solve"])

    def test_sorting_tells_apart_times_that_are_one_double(self):
        self.show([span(name, 0, 2**60 + i, tid=i) for i, name in enumerate("bca")])
        self.tab("Table")
        self.browser.click(".head button", "Self CPU")
        self.browser.click(".head button", "Self CPU")
        self.assertEqual(self.names(), ["b", "c", "a"])

    def test_search_ignores_case_and_escape_ends_it(self):
        self.show(PROGRAM)
        self.search("SE")
        self.assertEqual(self.names(), ["parse"])
        self.assertEqual(self.browser.each("mark"), ["se"])
        self.assertEqual(self.one(".status"), "1 of 5 rows found")
        self.search("nothing.*")
        self.browser.press("ArrowDown", "Enter")
        self.assertEqual(self.names(), [])
        self.browser.press("Escape")
        self.assertEqual(len(self.names()), 5)

    def test_every_row_of_a_long_table_can_be_reached(self):
        self.show([span(f"n{i}", i * 10**4, 5000 - i) for i in range(3000)])
        self.browser.press("2", "End")
        self.assertEqual((self.names()[-1], self.selected()), ("n2999", "n2999"))
        self.assertLess(len(self.names()), 40)
        self.browser.press("Home", "ArrowDown")
        self.assertEqual((self.names()[0], self.selected()), ("n0", "n1"))
        self.one(".scroller", "node.scrollTop = 1000 * 26")
        self.browser.settle()
        self.assertEqual(self.names()[0], "n1000")
        self.browser.click(".row", "n1003")
        self.assertEqual(self.selected(), "n1003")

    def test_keys_alone_lead_from_the_summary_to_a_sorted_table(self):
        self.show(PROGRAM)
        self.browser.press("Tab", "Enter")
        self.assertEqual(self.selected(), "solve")
        self.browser.press("Tab", "Enter")
        self.assertEqual(self.names(), ["lex", "load", "main", "parse", "solve"])


class Tree(PageCase):
    def test_rows_close_and_open(self):
        self.show(PROGRAM, "--view", "tree")
        self.assertEqual(self.names(), ["main", "load", "parse", "lex", "solve", "lex"])
        self.browser.press("ArrowDown", "ArrowLeft")
        self.assertEqual(self.names(), ["main", "load", "solve", "lex"])
        self.browser.press("ArrowLeft")
        self.assertEqual(self.selected(), "main")
        self.browser.click(".toolbar button", "Collapse all")
        self.assertEqual(self.names(), ["main"])
        self.browser.click(".twist")
        self.assertEqual(self.names(), ["main", "load", "solve"])
        self.browser.press("ArrowRight", "*")
        self.assertEqual(self.names(), ["main", "load", "parse", "lex", "solve"])

    def test_sorting_keeps_children_under_their_parent(self):
        self.show(PROGRAM, "--view", "tree")
        self.browser.click(".head button", "Self CPU")
        self.assertEqual(self.names(), ["main", "solve", "lex", "load", "parse", "lex"])

    def test_search_opens_the_paths_to_its_matches(self):
        self.show(PROGRAM, "--view", "tree")
        self.browser.press("ArrowLeft")
        self.search("parse")
        self.assertEqual((self.names(), self.selected()), (["main", "load", "parse"], "parse"))
        self.browser.press("Enter")
        self.assertEqual(self.frames()["lex"], 0.38)

    def test_recursion_far_deeper_than_a_call_stack(self):
        depth = 30000
        calls = [span("down", i, 10**9 - 2 * i) for i in range(depth)]
        self.show([*calls, span("bottom", depth, 10**8)], "--view", "tree")
        self.browser.press("*", "End")
        self.assertEqual(self.one("[aria-selected=true] .level"), str(depth))
        self.assertGreater(self.one(".row[aria-selected=true] .name", "node.offsetWidth"), 30)
        self.browser.press("Enter")
        self.assertEqual(self.frames()["bottom"], 1)
        self.browser.press("Backspace")
        self.assertEqual(self.frames()["bottom"], 0.1)


class Flame(PageCase):
    def test_a_click_zooms_in_and_a_caller_zooms_out(self):
        self.show(PROGRAM)
        self.tab("Flame graph")
        self.assertEqual((self.frames()["main"], self.frames()["solve"]), (1, 0.45))
        self.browser.click(".frame", "solve")
        self.assertEqual(self.frames(), {"All CPU time": 1, "main": 1, "solve": 1, "lex": 0.11})
        self.browser.click(".frame", "main")
        self.assertEqual(self.frames()["parse"], 0.4)

    def test_keys_move_and_zoom(self):
        self.show(PROGRAM)
        self.browser.press("4", "ArrowDown", "ArrowDown", "ArrowRight")
        self.assertEqual(self.selected(), "solve")
        self.browser.press("Enter")
        self.assertNotIn("load", self.frames())
        self.browser.press("ArrowLeft")
        self.assertEqual((self.selected(), self.frames()["load"]), ("load", 0.45))

    def test_device_time_ends_in_the_work_itself(self):
        self.show(PROGRAM + WORK)
        self.tab("Flame graph")
        self.browser.click(".toolbar button", "Device time")
        shares = {"solve": 0.75, "gemm": 0.75, "load": 0.25, "copy": 0.25}
        self.assertEqual(self.frames(), {"All device time": 1, "main": 1, **shares})

    def test_search_counts_nested_matches_once(self):
        self.show(PROGRAM)
        self.tab("Flame graph")
        self.search("l")
        self.assertEqual(self.one(".status"), "Matches cover 90.00%")
        self.assertNotIn("parse", self.browser.each(".found .name"))

    def test_frames_too_narrow_to_see_can_be_reached(self):
        self.show([span("wide", 0, 10**9), span("thin", 10**9, 2), span("thinner", 10**9 + 2, 1)])
        self.browser.press("4", "ArrowDown", "ArrowRight", "ArrowRight")
        self.assertEqual(self.frames(), {"All CPU time": 1, "thinner": 1})

    def test_rows_that_options_leave_out_still_widen_their_callers(self):
        self.show(PROGRAM, "--depth", "2")
        self.assertEqual(self.frames(), {"main": 1, "load": 0.45, "solve": 0.45})


class Page(PageCase):
    def test_names_stay_text_in_every_tab(self):
        names = [
            "</script><script>document.title = 'ran'</script>",
            "<!--<script>",
            "<img src=x onerror=\"document.title = 'ran'\">",
            "&lt;b&gt; \"'`${1}` \\ @DATA@",
            "__proto__",
        ]
        events = [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": names[0]}}]
        for i, name in enumerate([*names, "a\n\n\x1b\u202eb"]):
            events.append(
                {"ph": "M", "name": "thread_name", "pid": 1, "tid": i + 1, "args": {"name": name}}
            )
            events += [span(name, i * 100, 90 - i, tid=i + 1), *launch(name, i + 1, i * 100, 90)]
        self.show(events)
        for label in self.browser.each("[role=tab]"):
            self.tab(label)
            self.assertEqual(self.browser.evaluate("document.querySelector('img')"), None)
        self.assertEqual(self.browser.evaluate("document.title"), f"{names[0]} – scopetab")
        self.tab("Timeline")
        self.browser.press("ArrowDown", *["ArrowLeft"] * 5)
        self.assertEqual(self.selected(), names[0])
        self.tab("Table")
        self.assertEqual(self.names(), [*names, "a\\n\\n\\x1b\\u202eb", "launch"])

    def test_long_names_stay_different_and_can_be_found_and_read_whole(self):
        names = [f"kernel<{'T, ' * 1700}{kind}>" for kind in ("float", "half")]
        self.show([span(name, 100 * i, 50 - i) for i, name in enumerate(names)])
        for label in self.browser.each("[role=tab]"):
            self.tab(label)
            self.assertEqual(self.one("html", "node.scrollWidth"), 1240)
        self.tab("Table")
        self.assertEqual([name[-5:] for name in self.names()], ["loat>", "half>"])
        self.search("t, half")
        self.assertEqual(self.selected(), names[1])

    def test_the_theme_follows_the_system_and_text_stays_readable(self):
        def luminance(colour):
            parts = [int(part) / 255 for part in colour[4:-1].split(",")]
            linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
            return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

        def colours(selector, kind):
            return map(luminance, self.browser.each(selector, f"getComputedStyle(node).{kind}"))

        for scheme in ("dark", "light"):
            self.browser.prefer(scheme)
            self.show(PROGRAM)
            self.assertEqual(next(colours("body", "backgroundColor")) < 0.5, scheme == "dark")
            pairs = [
                *itertools.product(
                    colours(".rank span", "color"), colours(".card", "backgroundColor")
                ),
                *zip(colours(".frame", "color"), colours(".frame", "backgroundColor"), strict=True),
            ]
            self.assertGreater(
                min((max(p) + 0.05) / (min(p) + 0.05) for p in pairs), 4.5
            )  # WCAG AA
        self.browser.press("t")
        self.assertLess(next(colours("body", "backgroundColor")), 0.5)

    def test_an_empty_profile_says_so_in_every_tab(self):
        self.show([])
        self.assertEqual(self.one(".headline"), "No time was recorded.")
        for key in "23":
            self.browser.press(key, "ArrowDown", "ArrowLeft", "*", " ", "Enter")
            self.assertEqual(self.one(".empty"), "No rows")


if __name__ == "__main__":
    harness.main()
