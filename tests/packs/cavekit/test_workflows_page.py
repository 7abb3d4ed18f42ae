"""docs/workflows.md shows the tdd pack, and says that project scope outlasts a change of host."""

from pathlib import Path

import pytest

from agentpacks.engine.testing.conversation import Call, Result
from agentpacks.engine.testing.discovery import drivers
from agentpacks.engine.testing.stage import Stage

DOCS = Path(__file__).parents[3] / "docs"
TDD = (DOCS / "examples/tdd/pack.yaml").read_text()


def test_the_page_shows_the_tested_workflow():
    assert TDD[TDD.index("workflows:") :] in (DOCS / "workflows.md").read_text()


@pytest.mark.parametrize(
    "live",
    [pytest.param(False, marks=pytest.mark.slow), pytest.param(True, marks=pytest.mark.live)],
)
def test_each_host_goes_on_from_the_state_that_the_last_one_left(project, home, live):
    project.team(TDD.replace("name: tdd", "name: team").replace("session", "project"))
    hosts = drivers([], live)
    assert project.packs("render", *{f"--target={host.target.name}" for host in hosts}).code == 0
    states = [("red", "Write one failing test.", 1), ("green", "Make it pass.", 0)]
    for at, host in enumerate(hosts):
        state, instructions, code = states[at % 2]
        with Stage(host, project.root, home) as stage:
            assert instructions in stage.say("hello", "Hello.")[0].text, host.name
            if "status" not in host.limits:
                assert f"[tdd: {state}]" in stage.sessions[0].status(), host.name
            stage.say("go on", Call("shell", {"command": "pytest"}, Result("ran", code)), "Done.")
