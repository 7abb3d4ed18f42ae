"""Plugins and hosts' own folders, as people write them."""

import json

from agentpacks.engine.runtime.events import Event

PNG = b"\x89PNG\r\n\x1a\n\x00\xff\r\n"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
REFUSES_RUM = "#!/bin/sh\ngrep -q rum && { echo No rum. >&2; exit 2; }\nexit 0\n"


def as_json(value):
    return json.dumps(value, indent=2).encode()


def item(body="Do it.", **fields):
    head = "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items())
    return f"---\n{head}---\n{body}\n".encode()


def hooks(event, command, matcher="", **more):
    handler = {"type": "command", "command": command, **more}
    return {event: [{"matcher": matcher, "hooks": [handler]}]}


def use(project, files, entry=""):
    """Make the folder `kit` the only pack."""
    project.write({f"kit/{name}": content for name, content in files.items()})
    return project.write({"packs.yaml": f"packs: {{kit: {{path: kit, {entry}}}}}\n"})


def succeed(project, *words):
    done = project.packs(*words)
    assert done.code == 0, done.err
    return done


def before(runtime, tool, **given):
    return runtime.dispatch(Event("tool.before", session="s", tool=tool, name=tool, input=given))


def everything(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
