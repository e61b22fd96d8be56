"""XLA's .xplane.pb, and JAX's log folder."""

import gzip
import shutil

from harness import Case, by_name, main
from writers import FILES, xspace


class XSpace(Case):
    def test_both_of_jaxs_formats_give_the_same_tables(self):
        for view in ("ops", "tree", "kernels", "threads", "steps", "gpu", "critical"):
            with self.subTest(view):
                binary, text = (
                    self.report(FILES / name, "--view", view)
                    for name in ("jax.xplane.pb", "jax.trace.json.gz")
                )
                self.assertTrue(text["rows"])
                self.assertEqual((binary["rows"], binary["totals"]), (text["rows"], text["totals"]))

    def test_kernels_belong_to_the_named_scopes_of_their_launches(self):
        (self.folder / "a.pb.gz").write_bytes(gzip.compress(xspace()))
        report = self.report("a.pb.gz", "--view", "tree")
        self.assertEqual(
            [(row["depth"], row["name"], row["self_device_ns"]) for row in report["rows"]],
            [
                (0, "train", 1000),
                (1, "block", 0),
                (2, "mlp", 2000),
                (3, "cuLaunchKernel", 0),
                (1, "cuMemcpyHtoDAsync", 0),
            ],
        )
        self.assertEqual(list(by_name(self.report("a.pb.gz", "--view", "steps"))), ["Step 4"])
        copy = by_name(self.report("a.pb.gz", "--view", "kernels"))["MemcpyH2D"]
        self.assertEqual(copy["moved_bytes"], 4096)

    def test_on_a_cpu_named_scopes_come_from_the_compiled_program(self):
        rows = by_name(self.report(FILES / "jax-cpu.xplane.pb"))
        parts = rows["ynn_fusion"]["cpu_total_ns"] + rows["wrapped_tanh"]["cpu_total_ns"]
        self.assertEqual(rows["dense"]["cpu_total_ns"], parts)
        self.assertEqual((rows["encoder"]["self_cpu_ns"], rows["train"]["calls"]), (0, 3))
        self.assertIn("loss", rows)

    def test_the_log_folder_is_read_once(self):
        run = self.folder / "logs/plugins/profile/2026_01_01_00_00_00"
        run.mkdir(parents=True)
        shutil.copy(FILES / "jax-cpu.xplane.pb", run / "host.xplane.pb")
        for name in ("host.trace.json.gz", "perfetto_trace.json.gz"):
            shutil.copy(FILES / "jax.trace.json.gz", run / name)
        expected = self.report(FILES / "jax-cpu.xplane.pb")
        for folder in ("logs", "logs/", "logs/plugins/profile", run):
            self.assertEqual(self.report(folder), expected)

    def test_damage_is_refused_with_its_place(self):
        whole = xspace()
        for content, words in (
            (whole[:-9], r"cut off: the field at byte [1-9]"),
            (whole + b"\x0a\x02\x1a\x05", rf"damaged: the plane at byte {len(whole)}"),
        ):
            (self.folder / "bad.pb").write_bytes(content)
            message = self.scopetab("report", "bad.pb", status=1).stderr
            self.assertRegex(message, f"bad.pb: XLA profile: {words}")


if __name__ == "__main__":
    main()
