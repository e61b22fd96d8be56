"""What the checks on a GPU share. Time there is scarce, so a failure leaves its evidence."""

import re
import shutil

from harness import BUILD, Case

KEPT = BUILD / "check-gpu"


class GpuCase(Case):
    def tearDown(self):
        KEPT.mkdir(exist_ok=True)
        for profile in self.folder.glob("*.sctab"):
            shutil.copy(profile, KEPT / f"{self.id()}.sctab")

    def execute(self, *command, **options):
        return super().execute(*command, timeout=180, **options)

    def require_counters(self):
        refusal = re.search(r"counters +missing +device 0: (.*)", self.scopetab("doctor").stdout)
        if refusal:
            self.skipTest(refusal[1])

    def view(self, name="ops", allowed=()):
        """A view of out.sctab, which must have no warning about the GPU."""
        report = self.report("out.sctab", "--view", name)
        about_gpu = [
            warning
            for warning in report["warnings"]
            if warning["code"].startswith(("cuda_", "device_", "counters_"))
            and warning["code"] not in allowed
        ]
        self.assertEqual(about_gpu, [])
        return report
