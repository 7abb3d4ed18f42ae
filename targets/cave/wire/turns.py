"""A session's own events: its start and end, prompts, instructions and stops."""

from __future__ import annotations

import os
import re

from agentpacks.engine.runtime.arguments import expand
from agentpacks.targets.cave.wire import bridge
from agentpacks.targets.cave.wire.messages import combine, event, texts, verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentpacks.engine.runtime.core import Runtime
    from agentpacks.engine.runtime.events import Event, Outcome
    from agentpacks.targets.cave.wire.messages import Json

_COMMAND = r"(?s)/([^\s/]+)(?:\s+(.*))?"
_ATTACHED = r'(?m)^<file name="(.+?)">'  # what the host makes of `@file` on its command line
_FOOTER = r"\nCurrent date: .*\nCurrent working directory: .*"
_STYLE = r"\n+## Communication Style \(Cave Mode: \w+\)(?:\n(?!#|<).*)*?(?=\nCurrent date: )"
_USAGE = {
    "input": "input",
    "output": "output",
    "cache_read": "cacheRead",
    "cache_write": "cacheWrite",
}

_systems: dict[str, str] = {}


def start(message: Json, runtime: Runtime) -> Json:
    if message.get("agent"):
        return texts(runtime.dispatch(event("agent.start", message)))
    # The host's own reason is "startup" for `--continue` too.
    resumed = message.get("history") or runtime.has_started(message["session"])
    source = "resume" if resumed else "new"
    return texts(runtime.dispatch(event("session.start", message, source=source)))


def prompt(message: Json, runtime: Runtime) -> Json:
    text = message["text"]
    typed = re.fullmatch(_COMMAND, text.strip())
    name, args = typed.groups("") if typed else ("", "")
    said = event("prompt", message, prompt=text, name=name, args=args)
    outcome = combine(
        _read_attached(path, message, runtime) for path in re.findall(_ATTACHED, text)
    )
    if outcome.decision == "allow" or (outcome.decision == "ask" and message.get("ui")):
        outcome = combine([outcome, runtime.dispatch(said)])
    if outcome.decision == "allow" and message.get("command"):
        return _command(message, said, outcome, runtime)
    return verdict(outcome, message, runtime)


def _read_attached(path: str, message: Json, runtime: Runtime) -> Outcome:
    read = event("tool.before", message, tool="read", name="read", input={"path": path})
    return runtime.dispatch(read)


def _command(message: Json, said: Event, earlier: Outcome, runtime: Runtime) -> Json:
    if not message["command"].get("runs"):
        return {**texts(earlier), "prompt": _body(message, said.args)}
    done = runtime.command(said.replace(on="command"))
    reply = texts(combine([earlier, done]))
    if done.answer is not None:
        return {**reply, "answer": done.answer}
    return {**reply, "prompt": done.prompt or _body(message, said.args)}


def _body(message: Json, args: str) -> str:
    body = expand(message["command"]["body"], args)
    if folder := message["command"].get("folder"):
        return f"{body}\n\nThis skill's files are in {os.path.join(message['base'], folder)}"
    return body


def instructions(message: Json, runtime: Runtime) -> Json:
    """`block` follows the system prompt, in which `landmark` tells it from other text."""
    if "system" in message:  # it comes once a turn
        _systems[message.get("session", "")] = message["system"]
    in_force = runtime.instructions(
        event("instructions", message), _systems.get(message.get("session", ""), "")
    )
    reply = {"block": "".join(f"\n\n{text}" for text in in_force)}
    if "system" not in message:
        return reply
    system = re.sub(_STYLE, "", message["system"]) if message.get("style") else message["system"]
    footers = re.findall(_FOOTER, system)
    return {**reply, "system": system, "landmark": footers[-1] if footers else system}


def stop(message: Json, runtime: Runtime) -> Json:
    on = "agent.end" if message.get("agent") else "turn.end"
    ended = event(on, message, reply=message["reply"], usage=_total(message["usage"]))
    outcome = runtime.dispatch(ended)
    return {**texts(outcome), "keep_going": outcome.keep_going}


def _total(usages: list[Json]) -> Json:
    total = {ours: sum(used.get(its) or 0 for used in usages) for ours, its in _USAGE.items()}
    cost = sum(used.get("cost", {}).get("total") or 0 for used in usages)
    return {**total, "cost": cost, "model": usages[-1].get("model", "") if usages else ""}


def compact(message: Json, runtime: Runtime) -> Json:
    return texts(runtime.dispatch(event("compact", message)))


def status(message: Json, runtime: Runtime) -> Json:
    return {"text": runtime.status(event("status", message, facts=message["facts"]))}


def end(message: Json, runtime: Runtime) -> Json:
    bridge.close()
    return {} if message.get("agent") else texts(runtime.dispatch(event("session.end", message)))
