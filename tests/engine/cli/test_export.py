import json

import pytest

PACK = "version: 1.2.0\ncommands: {ship: {text: Ship it.}, old: {text: Old.}}\n"


def test_an_export_is_updated_in_place_and_keeps_the_users_files(project):
    assert project.team(PACK).packs("export", "--target", "claude").code == 0
    out = project / "dist/claude"
    assert json.loads((out / ".claude-plugin/marketplace.json").read_text())["name"] == "team"
    (out / "README.md").write_text("mine")
    assert list(out.rglob("old.md"))
    project.team(PACK.replace(", old: {text: Old.}", "")).packs("export", "--target", "claude")
    assert not list(out.rglob("old.md")) and (out / "README.md").read_text() == "mine"
    next(out.rglob("ship.md")).write_text("edited")
    assert project.packs("export", "--target", "claude").code == 1


@pytest.mark.parametrize("words", [("-t", "cave"), ("-t", "claude", "--out", ".")])
def test_what_cannot_be_exported_is_refused(project, words):
    assert project.team(PACK).packs("export", *words).code == 2
    assert not (project / ".packs").exists()


def test_a_dry_run_makes_no_folder(project):
    ran = project.team(PACK).packs("export", "--target", "claude", "--dry-run")
    assert ran.code == 0 and "ship.md" in ran.out
    assert not (project / "dist").exists()
