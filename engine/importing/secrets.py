"""Turns the literal secrets in servers and hooks into references to the environment."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Any

from agentpacks.engine.importing.source import Foreign, Source
from agentpacks.engine.model.schema import as_list
from agentpacks.engine.runtime.secrets import MASK, mask

_SECRET_NAME = re.compile(
    r"(?i)(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|auth(?:orization)?|credentials?|cookie"
    r"|dsn|signature|(?<![a-z])(?:pat|sig))(?:[_-](?:id|value|\d+))?$"
)
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) +")
_RANDOM = re.compile(r"(?=[^/]*\d)(?=[^/]*[A-Za-z])[A-Za-z0-9][\w+=-]{23,}")
_QUERY = re.compile(r"(?<=[?&])([\w-]+)=([^&#\s'\"]+)")


class _Lifter:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._variables: dict[str, str] = {}

    def reference(self, wanted: str, secret: str, where: str) -> str:
        """One variable for each secret, and one secret for each variable."""
        stem = name = re.sub(r"^(?=\d)|[^A-Z0-9]+", "_", wanted.upper()).rstrip("_")
        while self._variables.setdefault(name, secret) != secret:
            name = f"{stem}_{len(self._variables)}"
        self._source.note(f"A secret in {where} is now ${{{name}}}. Set that variable.")
        return f"${{{name}}}"

    def named(self, key: str, value: str, variable: str, where: str) -> str:
        scheme = found[0] if (found := _SCHEME.match(value)) else ""
        rest = value[len(scheme) :]
        if re.search(r"\$\{?[A-Za-z_]\w*(\}|$|:-\})|\$\{pack", rest):
            return self.inside(value, variable, where)
        if default := re.fullmatch(r"\$\{(\w+):-(.+)\}", rest):
            variable, rest = default.groups()
        is_setting = rest.lower() in ("", "true", "false", "0", "1") or rest.startswith(("/", "~/"))
        if not is_setting and (scheme or _SECRET_NAME.search(key) or _looks_secret(rest)):
            return scheme + self.reference(variable, rest, where)
        return value

    def inside(self, text: str, variable: str, where: str, shortest: int = 1) -> str:
        def in_query(pair: re.Match[str]) -> str:
            return f"{pair[1]}={self.named(pair[1], pair[2], f'{variable}_{pair[1]}', where)}"

        for start, end in reversed(masked_spans(text)):
            if end - start >= shortest and "$" not in text[max(start - 1, 0) : start + 1]:
                text = text[:start] + self.reference(variable, text[start:end], where) + text[end:]
        return _QUERY.sub(in_query, text)

    def words(self, words: list[Any], owner: str, where: str) -> list[str]:
        lifted: list[str] = []
        for word in map(str, words):
            before = lifted[-1] if lifted else ""
            if pair := re.fullmatch(r"(-*[\w-]+)(=|: *)(?!//)(.+)", word):
                key, sign, value = pair.groups()
                variable = key if key.isupper() else f"{owner}_{key}"
                if _SECRET_NAME.search(key):
                    word = key + sign + self.named(key, value, variable, where)
            elif before.startswith("-") and _SECRET_NAME.search(before) and word[:1] != "-":
                word = self.named(before, word, f"{owner}_{before}", where)
            lifted.append(self.inside(word, f"{owner}_SECRET", where))
        return lifted


def lift(foreign: Foreign, source: Source) -> None:
    lifter = _Lifter(source)
    for name, server in foreign.spec.get("mcp", {}).items():
        _lift_server(lifter, name, server)
    for hook in _hooks([foreign.spec.get(section) for section in ("rules", "status", "hosts")]):
        _lift_hook(lifter, hook)


def _hooks(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict) and any(isinstance(data.get(k), str) for k in ("command", "url")):
        yield data
    elif isinstance(data, dict | list):
        for member in data.values() if isinstance(data, dict) else data:
            yield from _hooks(member)


def _lift_hook(lifter: _Lifter, hook: dict[str, Any]) -> None:
    if not isinstance(hook.get("command"), str):
        hook.pop("command", None)
        _lift_server(lifter, "hook", hook)
        if named := re.findall(r"\$\{(HOOK_\w+)\}", str(hook)):
            hook["allowedEnvVars"] = [*as_list(hook.get("allowedEnvVars")), *named]
        return
    words = [hook["command"], *map(str, as_list(hook.get("args")))]
    if "args" not in hook:
        # A guard may well search for `password=x`.
        line = lifter.inside(hook["command"], "HOOK_SECRET", "a hook", shortest=6)
        hook["command"] = _expanding(line, r"HOOK_\w+")
    elif (lifted := lifter.words(words, "hook", "a hook")) != words:
        del hook["args"]  # only a shell reads variables
        hook["command"] = _expanding(shlex.join(lifted), r"\w+")


def _expanding(line: str, names: str) -> str:
    """Step out of single quotes around these variables."""

    def opened(part: re.Match[str]) -> str:
        return re.sub(rf"\$\{{{names}\}}", "'\"\\g<0>\"'", part[0]) if part[1] else part[0]

    return re.sub(r"""(?s)\\.|"(?:\\.|[^"\\])*"|('[^']*')""", opened, line)


def _lift_server(lifter: _Lifter, name: str, server: dict[str, Any]) -> None:
    for table, stem in (("env", ""), ("headers", f"{name}_")):
        for key, value in server[table].items() if isinstance(server.get(table), dict) else ():
            where = f"mcp.{name}.{table}.{key}"
            server[table][key] = lifter.named(key, str(value), stem + key, where)
    if "command" in server:
        server["command"] = lifter.words(server["command"], name, f"mcp.{name}.command")
    if "url" in server:
        variable, where = f"{name}_SECRET", f"mcp.{name}.url"
        parts = lifter.inside(str(server["url"]), variable, where).split("/")
        parts[3:] = (
            lifter.reference(variable, p, where) if _is_random(p) else p for p in parts[3:]
        )
        server["url"] = "/".join(parts)


def is_secret(key: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(key)) or _looks_secret(value)


def _looks_secret(value: str) -> bool:
    return _is_random(value) or mask(value) != value


def _is_random(word: str) -> bool:
    return bool(_RANDOM.fullmatch(word)) and max(map(len, re.split("[-_]", word))) > 11


def masked_spans(text: str) -> list[tuple[int, int]]:
    """Where `mask` would hide something."""
    first, *kept = mask(text).split(MASK)
    spans, at = [], len(first)
    for number, plain in enumerate(kept, 1):
        end = len(text) - len(plain) if number == len(kept) else text.find(plain, at + 1)
        if end > at:
            spans.append((at, end))
            at = end + len(plain)
    return [(start, end) for start, end in spans if text[start:end] != MASK]
