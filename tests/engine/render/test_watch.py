import pytest

from agentpacks.engine.model.scope import Scope
from agentpacks.engine.render import watch


@pytest.mark.parametrize(
    "packs",
    [
        "{team: {path: team}}",
        "[caveman, {team: {path: team}}]",
        "{caveman: 3, other: {path: 3}, team: {path: team}}",
    ],
)
def test_a_local_pack_is_watched_however_it_is_chosen(project, monkeypatch, packs):
    project.write({"packs.yaml": f"packs: {packs}", "team/pack.yaml": "name: team"})
    watcher = watch.Watcher(Scope(project.root))
    project.write({"team/pack.yaml": "rules: [unclosed"})

    def sleep(seconds):
        assert seconds < watch.INTERVAL, "it waits on, though the pack has changed"

    monkeypatch.setattr(watch.time, "sleep", sleep)
    watcher.wait()
