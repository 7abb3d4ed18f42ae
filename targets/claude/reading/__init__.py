"""Reads what was written for Claude Code: marketplaces, plugins, skills and `.claude` folders."""

from __future__ import annotations

from agentpacks.engine.importing.source import Foreign, Source
from agentpacks.targets.claude.reading import own_folder, shared

_PLUGIN_MARKS = ("skills", "commands", "agents", "hooks/hooks.json")
_OWN_MARKS = ("settings.json", "CLAUDE.md")


def read(source: Source) -> list[Foreign] | None:
    path = source.path

    def has(*names: str) -> bool:
        return any((path / name).exists() for name in names)

    if has(shared.MARKETPLACE):
        return shared.marketplace(source)
    if source.wanted:
        source.note("`plugins` is for a marketplace, and this is none.")
        return None
    if has(shared.MANIFEST):
        return [shared.plugin(source, path, {})]
    if path.name.startswith(".claude") or (has("settings.json") and has(*_PLUGIN_MARKS, "hooks")):
        return [own_folder.read(source, path)]
    if has("SKILL.md"):
        return [shared.plugin(source, path, {"skills": "."})]
    is_project = path == source.scope.root
    if has(*_PLUGIN_MARKS) and not (is_project and has(".claude")):
        return [shared.plugin(source, path, {})]
    skills = sorted({*path.glob("[!.]*/SKILL.md"), *path.glob("[!.]*/*/SKILL.md")})
    if skills and not (is_project and has(".claude")):
        tops = [file.relative_to(path).parts[0] for file in skills]
        return [shared.plugin(source, path, {"skills": tops})]
    if has(".claude", *_OWN_MARKS):
        return [own_folder.read(source, path / ".claude")]
    return [shared.plugin(source, path, {})] if has(".mcp.json") else None
