"""The folders depend on each other as docs/layout.md says."""
import re
from pathlib import PurePath

from toolchain import SOURCE, TestCase


class Layout(TestCase):
    def test_the_command_depends_only_on_folders_above(self):
        table = (SOURCE / "docs/layout.md").read_text().split("| The command |")[1].split("\n\n")[0]
        folders = [PurePath(name) for name in re.findall(r"^\| `tool/(\S+)`", table, re.M)]

        def row(path):
            return next(folders.index(parent) for parent in path.parents if parent in folders)

        # The agent's includes are relative to itself, and can reach nothing of the command's.
        includes = [(path.relative_to(SOURCE / "tool"), PurePath(name)) for folder in folders[1:]
                    for path in (SOURCE / "tool" / folder).rglob("*.[ch]")
                    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M)]
        self.assertGreater(len(includes), 100)
        self.assertEqual([(user, used) for user, used in includes if row(used) > row(user)], [])
