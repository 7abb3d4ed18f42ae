import json
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from agentpacks.engine.testing.conversation import Call, Message, Native, Reply, Request, Result
from agentpacks.engine.testing.driver import Driver
from agentpacks.engine.testing.stage import Stage

CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages?beta=true"
TOOLS = {"shell": "Runs a line"}


class Plain(Driver):
    def __init__(self):
        self.name, self.live, self.limits = "plain", True, {}

    def encode(self, call):
        return Native(call.tool, call.input)

    def open(self, stage):
        raise NotImplementedError


@pytest.fixture
def stage(tmp_path):
    with Stage(Plain(), tmp_path) as stage:
        yield stage


def post(stage, path, **body):
    body = {"messages": [{"role": "user", "content": "hi"}], "tools": [{"name": "shell"}], **body}
    request = urllib.request.Request(stage.url + path, json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        text = response.read().decode()
    if not body.get("stream"):
        return json.loads(text)
    data = [line[6:] for line in text.splitlines() if line.startswith("data: ")]
    return [json.loads(event) for event in data if event != "[DONE]"]


def shell(line, result=None):
    return Call("shell", {"command": line}, result)


def test_parallel_calls_and_usage_in_a_chat_stream(stage):
    stage.model.script([shell("ls"), Native("Own", {"é": 1})])
    first, last = post(stage, CHAT, stream=True)
    calls = first["choices"][0]["delta"]["tool_calls"]
    assert [(c["index"], c["function"]["name"]) for c in calls] == [(0, "shell"), (1, "Own")]
    assert json.loads(calls[1]["function"]["arguments"]) == {"é": 1}
    assert last["choices"][0]["finish_reason"] == "tool_calls"
    assert last["usage"]["prompt_tokens"] == 140
    assert last["usage"]["prompt_tokens_details"] == {"cached_tokens": 40}


def test_text_and_a_call_in_a_message_stream(stage):
    stage.model.script(Reply("Looking.", [shell("ls")]))
    events = post(stage, MESSAGES, stream=True)
    assert events[0]["message"]["stop_reason"] is None
    assert [event["delta"] for event in events if "delta" in event] == [
        {"type": "text_delta", "text": "Looking."},
        {"type": "input_json_delta", "partial_json": '{"command": "ls"}'},
        {"stop_reason": "tool_use"},
    ]


def test_a_truncated_side_reply_in_both_formats(stage):
    stage.model.side += [Reply("cut", truncated=True)] * 2
    chat = post(stage, CHAT, tools=[], max_tokens=64)
    message = post(stage, MESSAGES, tools=[], max_tokens=64)
    assert chat["choices"][0]["message"]["content"] == message["content"][0]["text"] == "cut"
    assert (chat["choices"][0]["finish_reason"], message["stop_reason"]) == ("length", "max_tokens")
    assert chat["usage"]["completion_tokens"] == message["usage"]["output_tokens"] == 64


def test_a_scripted_error_is_a_refusal_that_hosts_do_not_retry(stage):
    stage.model.script(Reply(error="boom"))
    with pytest.raises(urllib.error.HTTPError) as refusal:
        post(stage, CHAT)
    assert refusal.value.code == 400
    assert b"boom" in refusal.value.read()


def test_both_formats_give_the_same_request(stage):
    function = {"name": "shell", "arguments": '{"command": "ls"}'}
    chat = [
        {"role": "developer", "content": "Be brief."},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": [{"type": "text", "text": "a.py"}]},
    ]
    use = {"type": "tool_use", "id": "1", "name": "shell", "input": {"command": "ls"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "a.py"}
    blocks = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    post(stage, CHAT, messages=chat, tools=[{"function": {"name": "shell", "description": "Runs"}}])
    tools = [{"name": "shell", "description": "Runs"}]
    post(stage, MESSAGES, messages=blocks, tools=tools, system=[{"text": "Be brief."}])
    first, second = stage.model.requests
    assert first.messages == second.messages
    assert first.text == second.text == "shell: Runs\nBe brief.\na.py"


def test_titles_side_calls_and_summaries_take_no_reply_from_the_script(stage):
    model = stage.model
    model.script("the turn")
    model.answer(Request([Message("system", "You are a title generator.")]))
    model.answer(Request([Message("user", "Give this a title.")]))
    model.compacting = True
    model.answer(Request([], TOOLS))
    model.compacting = False
    assert model.answer(Request([], TOOLS))[0].text == "the turn"
    assert [request.kind for request in model.received] == ["chore", "side", "compact", "turn"]


def test_a_subagent_is_told_from_a_parent_that_was_given_the_same_words(stage):
    model, asked = stage.model, Message("user", "Look around")
    model.script(Call("agent", {"agent": "scout", "prompt": "Look around"}))
    (use,) = model.answer(Request([asked], TOOLS))[1]
    model.answer(Request([Message("user", "Task: Look around")], TOOLS))
    model.answer(Request([asked, Message("tool", "Nothing.", use.id)], TOOLS))
    model.answer(Request([asked], TOOLS))
    assert [request.agent for request in model.requests] == ["", "scout", "", ""]


@pytest.mark.parametrize("line", ["echo hi > made", "uv echo hi; /usr/bin/touch made"])
def test_no_part_of_a_stubbed_line_runs_even_when_it_was_rewritten(stage, line):
    stage.model.script(shell("echo hi > made", Result("scripted é", 3)))
    stage.model.answer(Request([], TOOLS))
    done = stage.run([stage.env["SHELL"], "-l", "-c", line])
    assert (done.stdout, done.returncode) == ("scripted é", 3)
    assert stage.model.uses[0].ran == line
    assert not (stage.project / "made").exists()


def test_a_rewritten_line_never_borrows_the_leave_of_a_real_one(stage):
    stage.model.script([shell("touch gone", Result()), shell("true")])
    stage.model.answer(Request([], TOOLS))
    stage.run([stage.shell, "-c", "touch gone rewritten"])
    assert not (stage.project / "gone").exists()


def test_a_line_with_no_result_runs(stage):
    stage.model.script(shell("echo hi > made"))
    stage.model.answer(Request([], TOOLS))
    stage.run([stage.shell, "-c", "echo hi > made"])
    assert stage.text("made") == "hi\n"


def test_nothing_runs_once_the_test_has_gone(tmp_path):
    with Stage(Plain(), tmp_path) as stage:
        (tmp_path / "bash").write_text(Path(stage.shell).read_text())
    done = subprocess.run(["sh", "bash", "-c", "touch made"], cwd=tmp_path, capture_output=True)
    assert done.returncode
    assert not (tmp_path / "made").exists()


def test_the_users_environment_does_not_reach_a_child(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-users-own")
    with Stage(Plain(), tmp_path) as stage:
        environment = stage.run(["env"]).stdout
        assert f"HOME={stage.home}\n" in environment
    assert "the-users-own" not in environment
    assert not stage.home.exists()
