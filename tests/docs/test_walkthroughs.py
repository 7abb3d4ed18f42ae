"""Follows a page as its reader would: saves its files, types its commands, reads the output."""

import os
import re
import subprocess
import sys
from doctest import ELLIPSIS, OutputChecker
from pathlib import Path

import pytest

from agentpacks.engine import plugins
from agentpacks.engine.testing.conversation import Call, Result
from agentpacks.engine.testing.stage import Stage
from docs import markdown
from docs.generate import ROOT

pytestmark = pytest.mark.slow


class Reader:
    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        self.typed = 0

    def follow(self, block):
        if block.info == "console":
            for line, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.content, re.M):
                self.type(line, output)
        elif found := re.match(r"# (the end of )?(\S+\.yaml)\n", block.content):
            with (self.folder / found[2]).open("a" if found[1] else "w") as file:
                file.write(block.content[found.end() :])
        elif found := re.match(r"<!-- the agent runs: (.+) -->", block.content):
            driver = plugins.target("claude").drivers(live=False)[0]
            with Stage(driver, self.folder, self.home) as stage:
                stage.say("Do it.", Call("shell", {"command": found[1]}, Result("")), "No.")

    def type(self, line, stated):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            ["sh", "-c", f"{line} 2>&1"],
            cwd=self.folder,
            env={"PATH": path, "HOME": str(self.home)},
            capture_output=True,
            text=True,
        )
        shown = f"$ {line}\n{done.stdout}{done.stderr}"
        assert OutputChecker().check_output(stated, done.stdout + done.stderr, ELLIPSIS), shown
        assert done.returncode == ("FAIL" in stated), shown
        if found := re.search(r"\bcd (\S+)$", line):
            self.folder /= found[1]
        self.typed += 1


@pytest.mark.parametrize("name", ["docs/tutorial.md", "docs/authoring.md"])
def test_commands_print_what_the_page_says(name, tmp_path, home):
    reader = Reader(tmp_path, home)
    for block in markdown.blocks(ROOT / name):
        reader.follow(block)
    assert reader.typed == (ROOT / name).read_text("utf-8").count("\n$ ")
