"""A real notebook kernel shows a profile as the HTML report, and a table as plain text."""

import html
import json

from harness import main
from package import TORCH_PYTHON, ScriptCase, needs_torch

CELLS = [
    "import scopetab\nwith scopetab.profile() as p, scopetab.scope('in a cell'):\n    pass\np",
    "p.table()",
    "p.to_pandas()",
]
SCRIPT = f"""
    import json, nbclient, nbformat
    from jupyter_client import AsyncKernelManager
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in {CELLS!r}])
    manager = AsyncKernelManager(transport="ipc", ip="kernel")
    nbclient.NotebookClient(notebook, km=manager).execute(cleanup_kc=True)
    print(json.dumps([cell.outputs[-1]["data"] for cell in notebook.cells]))
"""


@needs_torch
class Notebook(ScriptCase):
    def test_cells_show_the_report_the_table_and_a_data_frame(self):
        home = {name: str(self.folder) for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR")}
        profile, table, frame = json.loads(self.script(SCRIPT, TORCH_PYTHON, env=home))
        self.assertTrue(profile["text/html"].startswith("<iframe"))
        self.assertRegex(html.unescape(profile["text/html"]), r"(?s)<html.*in a cell")
        self.assertRegex(table["text/plain"], r"^Name .*\n-+ .*\nin a cell ")
        self.assertIn("in a cell", frame["text/html"])


if __name__ == "__main__":
    main()
