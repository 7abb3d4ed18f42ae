"""A pack that records every event, and stages for it in Claude Code."""

import json
import textwrap
from collections import Counter
from contextlib import contextmanager

import pytest

from agentpacks.engine.model.scope import Scope
from agentpacks.engine.render import pipeline
from agentpacks.engine.runtime.events import EVENTS
from agentpacks.engine.testing.conversation import Call
from agentpacks.engine.testing.stage import Stage
from agentpacks.targets.claude.driver import ClaudeDriver
from agentpacks.targets.claude.plugin import Claude

both_bindings = pytest.mark.parametrize("mod", [True, False], ids=["mod", "hooks"])

PACK = f"""\
name: probe
version: 1.0.0
description: Records events.
state:
  loud: {{default: false}}
instructions:
  always: {{text: ALWAYS-RULE}}
  loud: {{text: LOUD-RULE, when: {{state.loud: true}}}}
agents:
  auditor: {{description: Audits, text: You audit.}}
commands:
  loud: {{description: Be loud, set: {{loud: true}}, notify: Loud now}}
tools:
  whose: {{description: Names the session, call: hooks.whose, expose: true}}
rules:
  record: {{on: {json.dumps(EVENTS)}, call: hooks.record, guard: false}}
  no-push: {{on: tool.before, when: {{runs: git push}}, deny: Never push.}}
  no-env: {{on: tool.before, when: {{tool: read, path: .env}}, deny: Keep it secret.}}
"""

HOOKS = """\
import json, os

def record(event, ctx):
    row = {**vars(event), "mod": "failed-output" in ctx.host.provides, "pid": os.getpid()}
    with open(os.path.expanduser("~/events.jsonl"), "a") as file:
        file.write(json.dumps(row) + "\\n")

def whose(args, ctx):
    return "session " + ctx.session
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")


def render(root, pack=PACK, hooks="", files=None, config="", user=False, targets=()):
    """Render one pack, `probe`, for Claude Code."""
    scope = Scope(root, user=user)
    write(root, files or {})
    listing = "targets: [claude]\npacks: {probe: {path: probe}}\n" + config
    own = {"probe/pack.yaml": pack, "probe/hooks.py": HOOKS + textwrap.dedent(hooks)}
    write(scope.folder, {"packs.yaml": listing, **own})
    return pipeline.render(scope, targets)


@contextmanager
def staged(root, mod, live=True, home=None):
    with Stage(ClaudeDriver(Claude(), live, mod), root, home) as stage:
        yield stage


def heard(stage, *names):
    """The recorded events, or those with these names."""
    path = stage.home / "events.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    return [row for row in rows if not names or row["on"] in names]


def calls_heard(stage):
    return sorted((row["id"], row["on"]) for row in heard(stage, "tool.before", "tool.after"))


def each_once(uses):
    return sorted((use.id, on) for use in uses for on in ("tool.before", "tool.after"))


def counts(stage):
    return Counter(row["on"] for row in heard(stage))


def shell(command, result=None):
    return Call("shell", {"command": command}, result)


def read(path):
    return Call("read", {"path": path})


def delegate(prompt="Look around"):
    return Call("agent", {"agent": "auditor", "prompt": prompt})
