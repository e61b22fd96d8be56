"""What the tests of --across-threads share."""

from harness import Case, by_name


class AcrossCase(Case):
    def tree(self, *arguments):
        """The rows of the tree view, by their path with semicolons."""
        path, found = [], {}
        for row in self.report("--view", "tree", *arguments)["rows"]:
            path[row["depth"] :] = [row["name"]]
            found[";".join(path)] = row
        return found

    def assert_only_totals_move(self, *arguments):
        plain, across = self.report(*arguments), self.report(*arguments, "--across-threads")
        self.assertEqual(plain["totals"], across["totals"])
        for field in "self_cpu_ns", "self_device_ns", "calls":
            before, after = (
                {name: row.get(field) for name, row in by_name(report).items() if row.get(field)}
                for report in (plain, across)
            )
            self.assertEqual(before, after)
