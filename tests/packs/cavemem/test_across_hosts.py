import pytest

from agentpacks.engine import plugins
from agentpacks.engine.testing.conversation import Call
from agentpacks.engine.testing.discovery import drivers
from agentpacks.engine.testing.stage import Stage
from support.cavemem import enable


@pytest.mark.parametrize(
    "live",
    [pytest.param(False, marks=pytest.mark.slow), pytest.param(True, marks=pytest.mark.live)],
)
def test_work_in_each_host_is_recalled_in_every_other(project, home, live):
    targets = list(plugins.targets())
    assert enable(project).packs("render", *(f"--target={name}" for name in targets)).code == 0
    hosts = drivers(targets, live)
    # The hosts share memory's folder alone: two versions of one host cannot share a home.
    (home / ".cavemem").mkdir()
    search = Call("mcp", {"query": "migrated"}, server="cavemem", method="search")
    done = []
    for visit, driver in enumerate([*hosts, *hosts[:-1]]):
        with Stage(driver, project.root) as stage:
            (stage.home / ".cavemem").symlink_to(home / ".cavemem")
            reply = f"Migrated table{visit} in {driver.name}." if visit < len(hosts) else "Seen."
            first, *_, last = stage.say("Carry on", search, reply)
        assert not done or f"Result: {done[-1]}" in first.text, driver.name
        assert all(work in last.text for work in done), driver.name
        done.append(reply)
