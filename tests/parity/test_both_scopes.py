"""A workflow in the user's scope and the project's, in each real host."""

import pytest

from agentpacks.engine.testing import discovery
from agentpacks.engine.testing.conversation import Call, Result
from agentpacks.engine.testing.stage import Stage
from support.project import LOCK, Project

pytestmark = pytest.mark.live


@pytest.mark.parametrize("name", ["cave", "claude", "opencode"])
def test_typed_commands_move_both_copies_and_are_answered_once(project, home, name):
    Project(home / ".config/packs").team(LOCK)
    assert project.packs("render", "--global", "--target", name).code == 0
    assert project.team(LOCK).packs("render", "--target", name).code == 0
    for driver in discovery.drivers([name], live=True):
        with Stage(driver, project.root, home, timeout=60) as stage:
            assert stage.say("/workflow lock open") == []
            assert "\n".join(stage.shown).count("lock: open (") == 1
            stage.say("go", Call("shell", {"command": "make"}, Result()))
            assert stage.model.uses[-1].ran == "make"
            stage.say("/workflow shut")
            stage.say("/unlock")
            stage.say("/workflow")
            assert "lock: open (" in stage.shown[-1]
