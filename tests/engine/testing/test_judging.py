"""Every key of `expect` can fail, and says what it found."""

import json

import pytest

from agentpacks.engine.testing import schema
from support.project import Project

pytestmark = pytest.mark.slow

PACK = """
    state: {count: {default: 0}}
    instructions: {word: {text: The word is heron.}}
    status: {word: {text: all quiet}}
    commands: {ask: {description: Asks, call: hooks.ask}}
    agents: {scout: {description: Looks, text: Look., tools: [read]}}
    rules:
      stop: {on: tool.before, when: {runs: stop}, deny: Stopped., notify: Somebody tried.}
      sure: {on: tool.before, when: {runs: sure}, ask: Sure?}
      count: {on: prompt, set: {count: {increase: 1}}}
      broken: {on: prompt, when: {event.prompt: crash}, call: hooks.crash}
"""
HOOKS = """
    def ask(args, ctx):
        return ctx.model("a riddle")

    def crash(event, ctx):
        raise KeyError("pelican")
"""
HI, ASK, STOP = {"user": "hi"}, {"user": "/ask"}, {"shell": "stop"}
WRITE = {"write": {"path": "a", "content": "one"}}

CASES = [
    (STOP, {"decision": "allow"}, "expected 'allow', got 'deny'"),
    ({"shell": "ls"}, {"decision": "deny"}, "expected 'deny', got 'allow'"),
    ({"shell": "sure"}, {"decision": "deny"}, "expected 'deny', got 'ask'"),
    (HI, {"decision": "deny"}, "expected 'deny', got 'allow'"),
    ({"shell": "sure", "answer": "yes"}, {"ran": False}, "expected False, got True"),
    ({"shell": "ls -l"}, {"ran": "ls"}, "expected 'ls', got 'ls -l'"),
    ({"shell": "echo own words"}, {"model_sees": "own words"}, "lacks 'own words'"),
    (HI, {"model_sees": {"text": "heron", "times": 2}}, "has 'heron' 1 times, not 2"),
    (HI, {"model_lacks": {"matches": "her.n"}}, "has a match for 'her.n', in"),
    (ASK, {"model_lacks": "anything"}, "The model has not been called"),
    (HI, {"model_called": False}, "the model was called"),
    (ASK, {"model_called": True}, "the model was not called"),
    (ASK, {"side_calls": 0}, "expected 0, got 1"),
    (ASK, {"side_sees": "a joke"}, "the side call lacks 'a joke'"),
    (ASK, {"side_lacks": "riddle"}, "the side call has 'riddle'"),
    (HI, {"user_sees": "Somebody"}, "what was shown lacks 'Somebody'"),
    (HI, {"user_saw": "Somebody"}, "what was shown lacks 'Somebody'"),
    (STOP, {"user_lacks": "Somebody"}, "what was shown has 'Somebody'"),
    (HI, {"status": "loud"}, "lacks 'loud': 'all quiet'"),
    (HI, {"status_lacks": "quiet"}, "the status line has 'quiet'"),
    ({"reply": "Done."}, {"turn": "continues"}, "expected 'continues', got 'ends'"),
    ({"agent": "scout"}, {"tools": "shell"}, "shell is not among"),
    ({"agent": "scout"}, {"lacks_tools": ["read"]}, "read is offered"),
    (WRITE, {"files": {"a": False}}, "a exists"),
    (WRITE, {"files": {"b": {"lacks": "x"}}}, "b does not exist"),
    (WRITE, {"files": {"a": "two"}}, "a lacks 'two': 'one'"),
    (WRITE, {"files": {"a": {"is": "on"}}}, "a: expected 'on', got 'one'"),
    (HI, {"state": {"team.count": True}}, "expected True, got 1"),
    (HI, {"state": {"cuont": 1}}, "Did you mean 'count'?"),
    ({"user": "crash"}, {"model_sees": "x"}, "lacks 'x'"),
]


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    scenarios = {n: {"steps": [{**step, "expect": e}]} for n, (step, e, _) in enumerate(CASES)}
    project = Project(tmp_path_factory.mktemp("judging")).team(PACK, hooks=HOOKS)
    project.write({"team/tests/all.yaml": json.dumps(scenarios)})
    return project.packs("test", "-t", "opencode-2", "-j", "8", "--json").json


def test_each_wrong_expectation_fails_and_says_why(cells):
    for cell, (step, expect, message) in zip(cells, CASES, strict=True):
        assert cell["status"] == "fail", (step, expect, cell)
        assert message in cell["message"]
    assert {key for _, expect, _ in CASES for key in expect} == {*schema.EXPECT["schema"]} - {
        "needs"
    }
    assert "tool| Stopped." in cells[0]["evidence"]
    assert "team.broken failed: KeyError" in cells[-1]["errors"][0]
