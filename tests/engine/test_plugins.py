from agentpacks.engine import plugins

RECORD = """\
[console_scripts]
other = nowhere:main

[packs]
# whole = nowhere
whole = team_plugin
inner.part=team_plugin:Outer.Inner [extra]

[packs.other]
other = nowhere
"""


def test_only_this_groups_entry_points_are_loaded(tmp_path, monkeypatch):
    site = tmp_path / "site [1]"
    (site / "team-1.0.dist-info").mkdir(parents=True)
    (site / "team-1.0.dist-info/entry_points.txt").write_text(RECORD, newline="\r\n")
    (site / "team_plugin.py").write_text("class Outer:\n    class Inner: ...")
    monkeypatch.syspath_prepend(site)
    monkeypatch.syspath_prepend(site)
    manager = plugins.manager.__wrapped__()
    assert manager.get_plugin("inner.part") is manager.get_plugin("whole").Outer.Inner
    assert manager.has_plugin("claude") and not manager.has_plugin("other")
