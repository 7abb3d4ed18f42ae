"""The places that Claude Code loads from, and how the shim finds the runtime from each."""

import shlex
from typing import NamedTuple, Self

from agentpacks.engine.model.scope import Scope
from agentpacks.targets.claude.wire.turns import PROJECT_SHIM

SHIM = PROJECT_SHIM


class Site(NamedTuple):
    folder: str  # what the site's paths start with
    shim: str  # the mod's folder, ending in a slash unless it is the top
    launch: str  # shell words that name launch.sh, in a hook
    store: str  # shell words that name `.packs`, in launch.sh
    mod: str  # the plugin's name
    variable: str  # one for each runtime that a session can load
    prefix: str = ""  # the plugin's name, if the host puts it before the names of our items

    @classmethod
    def of(cls, scope: Scope, workspace: str = "") -> Self:
        if scope.user:
            launch, store = f'"$HOME/{SHIM}/launch.sh"', f'"$HOME"/{shlex.quote(scope.store)}'
            return cls(".claude/", f"{SHIM}/", launch, store, "packs-user", "PACKS_MOD_USER")
        start = f"{workspace}/" if workspace else ""
        launch = f'"$CLAUDE_PROJECT_DIR/{SHIM}/launch.sh"'
        store = f'"$CLAUDE_PROJECT_DIR/{"../" * start.count("/")}{scope.store}"'
        return cls(f"{start}.claude/", f"{start}{SHIM}/", launch, store, "packs", "PACKS_MOD")

    @classmethod
    def plugin(cls, name: str) -> Self:
        variable = "PACKS_MOD_PLUGIN_" + name.upper().replace("-", "_")
        launch = '"${CLAUDE_PLUGIN_ROOT}/launch.sh"'
        return cls("", "", launch, '"${0%/*}/.packs"', name, variable, name)

    def server(self, name: str) -> str:
        """An MCP server's name, as it stands in the names of its tools."""
        return f"plugin_{self.prefix}_{name}" if self.prefix else name

    def item(self, name: str) -> str:
        """An agent's or a command's name, as the host knows it."""
        is_prefixed = not self.prefix or name.startswith(f"{self.prefix}:")
        return name if is_prefixed else f"{self.prefix}:{name}"
