import io
import json
from pathlib import Path

import pytest

from agentpacks.engine.runtime.api import Event

CASES = Path(__file__).with_name("triggers.jsonl").read_text("utf-8").splitlines()


@pytest.fixture
def runtime(project, monkeypatch):
    monkeypatch.delenv("CAVEMAN_DEFAULT_MODE", raising=False)
    return project.write({"packs.yaml": "packs: {caveman: {}}\n"}).runtime()


def send(runtime, on, project, **fields):
    return runtime.dispatch(Event(on, session="s", cwd=str(project.root), **fields))


def test_the_rule_lets_every_labelled_request_through(runtime, project):
    for case in map(json.loads, CASES):
        send(runtime, "prompt", project, prompt=f"/caveman {case['before']}")
        send(runtime, "prompt", project, prompt=case["prompt"])
        told = "".join(runtime.instructions(Event("instructions", session="s")))
        assert (f"Level {case['after']}:" in told) if case["after"] != "off" else not told, case


def test_another_prompt_calls_off_a_compress_that_was_interrupted(runtime, project):
    project.write({"a.md": "You should really always run the tests.\n"})
    typed = Event("command", session="s", cwd=str(project.root), name="caveman-compress")
    assert runtime.command(typed.replace(args="a.md")).prompt
    send(runtime, "prompt", project, prompt="never mind")
    outcome = send(runtime, "turn.end", project, reply="<document>Always run tests.</document>")
    assert not (outcome.keep_going or outcome.notices or (project / "a.original.md").exists())


def test_validate_exits_by_its_verdict(project):
    project.write({"a": "You should never push.\n", "good": "Never push.\n", "bad": "Push.\n"})
    runs = [project.packs("run", "caveman", "validate", "a", name) for name in ("good", "bad", "x")]
    assert [run.code for run in runs] == [0, 1, 2]
    assert "Line 1" in runs[1].out + runs[1].err


def test_a_team_adds_a_filter(project, monkeypatch):
    project.team("""
        name: team
        requires: [caveman]
        data:
          caveman.filters:
            bake: {runs: [bake], drop: {layers: ['layer \\d+ cached']}}
    """)
    log = "".join(f"layer {n} cached\n" for n in range(99)) + "baked\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(log.encode())))
    run = project.packs("run", "caveman", "shrink", "--command", "bake all")
    assert run.out.startswith("baked\n[Lines left out: layers 99. ")
