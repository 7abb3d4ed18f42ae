"""A prompt: the start of the session, the user's words, a command, and the files mentioned."""

from __future__ import annotations

import os
import re

from agentpacks.engine.runtime.events import Outcome
from agentpacks.targets.opencode.wire import bodies
from agentpacks.targets.opencode.wire.messages import event_of, reply_to

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentpacks.engine.runtime.core import Runtime
    from agentpacks.targets.opencode.wire.messages import Json

_MOST_BYTES = 20 * 1024 * 1024  # the host attaches no larger file


def prompt(message: Json, runtime: Runtime) -> Json:
    total = Outcome()
    opening = _start(message, runtime, total)
    if not message["agent"]:
        _user_turn(message, runtime, total)
    ended = total.decision != "allow" or total.answer is not None
    if total.decision != "allow":
        total.decision = "deny"  # nobody can be asked about a prompt
    files = [] if ended else message["files"]
    drop = [at for at, path in enumerate(files) if not _mention(path, message, runtime, total)]
    if not message["agent"]:
        # With no model turn, what the model was to be told waits for the next one.
        with runtime.memo(message["root"]) as memo:
            opening = memo.pop("untold", []) + opening
            if ended:
                memo["untold"] = opening + (total.context if total.answer is not None else [])
    total.context = [] if ended else opening + total.context
    return {**reply_to(total), **({"drop": drop} if drop else {})}


def _start(message: Json, runtime: Runtime, total: Outcome) -> list[str]:
    if message["agent"]:
        outcome = runtime.dispatch(event_of("agent.start", message))
    elif message["first"]:
        source = "resume" if _has_started(message, runtime) else "new"
        outcome = runtime.dispatch(event_of("session.start", message, source=source))
    else:
        return []
    total.notices += outcome.notices
    return outcome.context


def _has_started(message: Json, runtime: Runtime) -> bool:
    if "packs" not in message:
        return runtime.has_started(message["root"])
    with runtime.memo(message["root"]) as memo:  # the plugins of one package share their state
        key = "started " + " ".join(sorted(message["packs"]))
        started, memo[key] = key in memo, True
    return started


def _user_turn(message: Json, runtime: Runtime, total: Outcome) -> None:
    command = message.get("command") or _recognise(message)
    if not command:
        _add(total, runtime.dispatch(event_of("prompt", message, prompt=_as_typed(message))))
        return
    name, args = command["name"], command["args"].strip()
    event = event_of("prompt", message, prompt=f"/{name} {args}".strip(), name=name, args=args)
    _add(total, runtime.dispatch(event))
    if total.decision != "allow":
        return
    if command.get("runs"):
        outcome = _add(total, runtime.command(event.replace(on="command")))
        total.answer, total.prompt = outcome.answer, outcome.prompt
    if total.answer is None and total.prompt is None and (body := command.get("body")):
        runtime.channel.wait(bodies.SHELL_SECONDS * body.count("!`"))
        total.prompt = bodies.fill(body, args, message["cwd"])
        if folder := command.get("folder"):
            total.prompt += f"\n\nThis skill's other files are in {folder}"


def _recognise(message: Json) -> Json | None:
    for name, body in sorted(message.get("candidates", ()), key=lambda pair: -len(pair[1])):
        if (args := bodies.arguments_in(message["text"], body)) is not None:
            return {"name": name, "args": args}
    return None


def _as_typed(message: Json) -> str:
    """`opencode run "two words"` puts the quotes back around its argument."""
    text: str = message["text"]
    if message.get("quoted") and re.fullmatch(r'"(?:[^"]|(?<=\\)")*"', text) and " " in text:
        return text[1:-1].replace('\\"', '"')
    return text


def _mention(path: str, message: Json, runtime: Runtime, total: Outcome) -> bool:
    """Whether the file may stay attached. It is a read that no tool hook sees."""
    fields = {"id": f"@{path}", "name": "@", "tool": "read", "input": {"path": path}}
    before = _add(total, runtime.dispatch(event_of("tool.before", message, **fields)), False)
    if before.decision != "allow" or before.input is not None:
        why = before.reason or "A rule changes how it is read."
        if before.decision != "deny":
            why += " Use the read tool if you need it."
        total.context.append(f"{path} was not attached: {why}")
        total.notices.append(f"{path} was not attached: {why}")
        return False
    text = _text_of(os.path.join(message["cwd"], path))
    event = event_of("tool.after", message, output=text, ok=True, **fields)
    after = _add(total, runtime.dispatch(event), False)
    if after.output not in (None, text):
        total.context.append(f"{path}:\n{after.output}")
        return False
    return True


def _text_of(path: str) -> str:
    try:
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MOST_BYTES)
    except OSError:
        pass
    return ""


def _add(total: Outcome, outcome: Outcome, decides: bool = True) -> Outcome:
    total.context += outcome.context
    total.notices += outcome.notices
    if decides and outcome.decision != "allow":
        total.object(outcome.decision, outcome.reason)
    return outcome
