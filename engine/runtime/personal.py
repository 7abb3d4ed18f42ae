"""Personal choices: `packs.local.json` in a project, and `local.json` in the user's config."""

from __future__ import annotations

import json
import os

from agentpacks.engine.runtime import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentpacks.engine.runtime.program import Program, Rule


class Choices:
    """A choice that cannot be honoured changes nothing and adds to `problems`."""

    def __init__(self, program: Program, files: list[str]) -> None:
        self._program = program
        self.disabled: set[str] = set()
        self.state = dict(program.state)
        self.problems: list[str] = []
        for position, path in enumerate(files):
            # The user's file serves every project, so it may name packs that this one lacks.
            self.problems += [f"{path}: {text}" for text in self._read(path, strict=position > 0)]

    @staticmethod
    def files(program: Program, root: str) -> list[str]:
        """A project's file never applies to the user's own packs."""
        mine = os.path.join(places.config_home(), "packs", "local.json")
        return [mine] if program.scope == "user" else [mine, os.path.join(root, "packs.local.json")]

    def allow(self, item: Rule) -> bool:
        if not self.disabled or item.get("locked"):
            return True
        return self.disabled.isdisjoint((item["pack"], item["id"], item.get("workflow")))

    def _read(self, path: str, strict: bool) -> list[str]:
        try:
            with open(path, "rb") as file:
                choices = json.loads(file.read().strip() or "{}")
        except FileNotFoundError:
            return []
        except (OSError, ValueError) as fault:
            return [f"It is ignored, since it is not plain JSON (no comments): {fault}."]
        shape = {"disable": list, "state": dict}
        if not isinstance(choices, dict) or any(
            not isinstance(value, shape.get(key, ())) for key, value in choices.items()
        ):
            return ['It is ignored. Write {"disable": ["PACK.RULE"], "state": {"PACK.NAME": V}}.']
        problems = [self._disable(str(name), strict) for name in choices.get("disable", [])]
        problems += [self._start(k, v, strict) for k, v in choices.get("state", {}).items()]
        return [problem for problem in problems if problem]

    def _disable(self, name: str, strict: bool) -> str:
        program = self._program
        pack = name.partition(".")[0]
        if pack not in program.packs:
            return f"There is no pack {pack!r} here." if strict else ""
        items = [
            item
            for item in (*program.rules, *program.instructions, *program.status)
            if name in (item["id"], item.get("workflow"))
        ]
        if name != pack and not items:
            return f"There is no rule {name!r}. `packs list rules` has the names."
        if program.packs[pack]["locked"] or any(item.get("locked") for item in items):
            return f"{name} is locked, so it stays on."
        self.disabled.add(name)
        return ""

    def _start(self, key: str, value: Any, strict: bool) -> str:
        pack = self._program.packs.get(key.partition(".")[0])
        spec = self.state.get(key)
        if spec is None or pack is None:
            return f"There is no state {key!r} here." if strict or pack else ""
        if pack["locked"]:
            return f"{key} belongs to a locked pack, so it keeps its starting value."
        if value not in spec.get("allowed", [value]):
            return f"{key} cannot be {value!r}. Choose from: {spec['allowed']}."
        if spec["default"] is not None and type(value) is not type(spec["default"]):
            return f"{key} needs a value like {json.dumps(spec['default'])}."
        self.state[key] = {**spec, "default": value}
        return ""
