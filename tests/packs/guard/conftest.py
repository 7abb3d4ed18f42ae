import pytest

from agentpacks.engine.runtime.events import Event


@pytest.fixture
def guarded(project):
    return project.write({"packs.yaml": "targets: [claude, opencode]\npacks: {guard: {}}\n"})


@pytest.fixture
def decide(guarded):
    """The decision on a tool call. The pack is loaded at the first one."""
    runtimes = []

    def decision(tool, **given):
        if not runtimes:
            runtimes.append(guarded.runtime())
        event = Event("tool.before", session="s", cwd=str(guarded.root), tool=tool, input=given)
        outcome = runtimes[0].dispatch(event)
        assert "could not judge" not in outcome.reason
        return outcome.decision

    return decision
