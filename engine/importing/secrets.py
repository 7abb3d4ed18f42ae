"""Turns the literal secrets in servers and hooks into references to the environment."""

from __future__ import annotations

import re
from typing import Any

from agentpacks.engine.importing.source import Foreign, Source
from agentpacks.engine.model.items import map_text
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

    def inside(self, text: str, variable: str, where: str) -> str:
        def in_query(pair: re.Match[str]) -> str:
            return f"{pair[1]}={self.named(pair[1], pair[2], f'{variable}_{pair[1]}', where)}"

        for secret in masked_parts(text):
            if "$" not in secret[:1] + text[text.find(secret) - 1]:
                text = text.replace(secret, self.reference(variable, secret, where))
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
    for section in ("rules", "status", "hosts"):
        if section in foreign.spec:
            foreign.spec[section] = map_text(
                foreign.spec[section], lambda text: lifter.inside(text, "HOOK_SECRET", "a hook")
            )


def _lift_server(lifter: _Lifter, name: str, server: dict[str, Any]) -> None:
    for table, stem in (("env", ""), ("headers", f"{name}_")):
        for key, value in server.get(table, {}).items():
            where = f"mcp.{name}.{table}.{key}"
            server[table][key] = lifter.named(key, str(value), stem + key, where)
    if "command" in server:
        server["command"] = lifter.words(server["command"], name, f"mcp.{name}.command")
    if "url" in server:
        server["url"] = lifter.inside(server["url"], f"{name}_SECRET", f"mcp.{name}.url")


def is_secret(key: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(key)) or _looks_secret(value)


def _looks_secret(value: str) -> bool:
    is_random = _RANDOM.fullmatch(value) and max(map(len, re.split("[-_]", value))) > 11
    return bool(is_random) or mask(value) != value


def masked_parts(text: str) -> list[str]:
    """What `mask` would hide."""
    first, *kept = mask(text).split(MASK)
    parts, at = [], len(first)
    for number, plain in enumerate(kept, 1):
        end = len(text) - len(plain) if number == len(kept) else text.find(plain, at + 1)
        if end > at:
            parts.append(text[at:end])
            at = end + len(plain)
    return [part for part in parts if part != MASK]
