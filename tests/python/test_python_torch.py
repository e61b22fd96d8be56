"""The package with a real PyTorch. Each script holds several checks, since it starts slowly."""

from pathlib import Path

from harness import by_name, main
from package import TORCH_PYTHON, ScriptCase, needs_torch

CHECKS = Path(__file__).with_name("torch_checks.py").read_text()


@needs_torch
class WithPyTorch(ScriptCase):
    def test_blocks_and_the_stand_in_for_torch_profiler(self):
        self.script(CHECKS, TORCH_PYTHON)

    def test_a_block_before_the_import_of_torch_sees_its_operators(self):
        script = """
            import scopetab
            with scopetab.profile() as p:
                import torch
                torch.ones(2).cumsum(0)
            print([row["calls"] for row in p.rows() if row["name"] == "aten::cumsum"])
        """
        self.assertEqual(self.script(script, TORCH_PYTHON), "[1]\n")

    def test_under_run_a_block_adds_shapes_for_itself_alone(self):
        script = """
            import scopetab, torch
            x = torch.ones(3, 3)
            x.mm(x)
            with scopetab.profile(shapes=True) as p:
                x.mm(x), x.mm(x)
            x.mm(x)
            for row in p.rows(group_by="shape", filter="^aten::mm$"):
                print(row["calls"], row["shapes"])
        """
        output = self.script(script, TORCH_PYTHON, run=("-o", "run.sctab"))
        self.assertEqual(output, "2 [[3, 3], [3, 3]]\n")
        self.assertEqual(by_name(self.report("run.sctab"))["aten::mm"]["calls"], 4)
        shaped = self.report("run.sctab", "--group-by", "shape", "--filter", "^aten::mm$")
        self.assertEqual([row["calls"] for row in shaped["rows"]], [2, 2])


if __name__ == "__main__":
    main()
