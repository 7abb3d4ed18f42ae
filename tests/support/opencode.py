"""Packs and shorthands for the tests of the OpenCode target."""

import json

from agentpacks.engine.testing.conversation import Call, Result
from agentpacks.engine.testing.stage import Stage
from agentpacks.targets.opencode.drivers import OpenCodeDriver
from agentpacks.targets.opencode.plugin import OpenCode

RECORDER = """
import json, os

def record(event, ctx):
    with open(os.path.join(ctx.root, "events.jsonl"), "a") as file:
        file.write(json.dumps({**vars(event), "pid": os.getpid()}) + "\\n")
"""

TEAM = """
state:
  dirty: {scope: session, default: false}
instructions:
  branch: {text: Branch from trunk.}
agents:
  auditor: {description: Audits a diff, text: You audit., model: small, tools: [read, grep, glob]}
tools:
  slow: {command: [sh, -c, "touch begun; until test -e go; do sleep 0.05; done"], timeout: 20}
rules:
  no-force-push:
    on: tool.before
    when: {runs: [git push --force, git push -f]}
    deny: Never force-push. Open a new branch.
  held:
    on: tool.before
    when: {runs: make held, tools.slow.ok: true}
    deny: The slow check has finished.
  edited:
    on: tool.after
    when: {tool: [write, edit], path: "src/**/*.py"}
    set: {dirty: true}
  tested:
    on: tool.after
    when: {runs: pytest, ok: true}
    set: {dirty: false}
  test-first:
    on: turn.end
    when: {state.dirty: true}
    continue: Run pytest before you finish.
  seen: {on: prompt, call: hooks.record}
"""


def pack_files(spec, code="", name="team", others="", folder=""):
    """`packs.yaml`, and one pack whose hooks.py has `record`."""
    models = "models: {small: {opencode: mock/small}}"
    return {
        f"{folder}packs.yaml": f"packs: {{{name}: {{path: {name}}}, {others}}}\n{models}\n",
        f"{folder}{name}/pack.yaml": f"name: {name}\nversion: 1.0.0\ndescription: Test.\n{spec}",
        f"{folder}{name}/hooks.py": RECORDER + code,
    }


def render(project, files, *options):
    project.write(files)
    done = project.packs("render", "--target", "opencode", *options)
    assert done.code == 0, done.out + done.err
    return done


def stage_for(root, version, live=True, home=None):
    return Stage(OpenCodeDriver(OpenCode(), version, live), root, home, timeout=60)


def recorded(root, on=""):
    lines = (root / "events.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if on in ("", event["on"])]


def shell(line, output="", exit=0):
    """A stubbed line, which never runs."""
    return Call("shell", {"command": line}, Result(output, exit))


def real_shell(line):
    return Call("shell", {"command": line})
