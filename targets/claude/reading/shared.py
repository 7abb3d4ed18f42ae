"""Marketplaces and plugins. A folder of skills is read as a plugin that lists them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentpacks.engine.errors import InputError, Problem, suggest
from agentpacks.engine.importing.source import Foreign, Source, Tree
from agentpacks.engine.model.document import shown
from agentpacks.engine.model.items import KINDS, PACK_DIR, map_text
from agentpacks.engine.model.schema import as_list
from agentpacks.targets.claude.reading import hooks, items, servers

Json = dict[str, Any]

MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
_ROOT = re.compile(r"\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT\b")
_NOT_CARRIED = {
    "outputStyles": "output-styles",
    "lspServers": ".lsp.json",
    "monitors": "monitors",
    "settings": "settings.json",
    "userConfig": "",
    "dependencies": "",
}


def marketplace(source: Source) -> list[Foreign]:
    file = source.path / MARKETPLACE
    listing = source.json(file)
    entries = listing.get("plugins")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(Problem("It must be a list of objects.", shown(file), key="plugins"))
    names = [str(entry.get("name", "")) for entry in entries]
    if unknown := [name for name in source.wanted if name not in names]:
        raise InputError(
            f"{shown(file)} has no plugin {unknown[0]!r}. {suggest(unknown[0], names)}"
        )
    start = source.path / str(source.table(listing, "metadata", file).get("pluginRoot", ""))
    found = []
    for name, entry in zip(names, entries, strict=True):
        if source.wanted and name not in source.wanted:
            continue
        if not isinstance(place := entry.get("source"), str):
            source.note(f"Left out: the plugin {name} lies elsewhere. {_how_to_add(place)}")
            continue
        folder = next((top / place for top in (start, source.path) if (top / place).is_dir()), None)
        if folder and source.holds(folder):
            found.append(plugin(source, folder, entry))
        else:
            source.note(
                f"Left out: the plugin {name}, since the marketplace has no folder {place}."
            )
    if not source.wanted:
        _add_unlisted_skills(source, found)
    return found


def _add_unlisted_skills(source: Source, found: list[Foreign]) -> None:
    """Where plugins share one `skills` folder, a skill that none lists would be lost."""
    sharing = [pack for pack in found if pack.tree.path == source.top]
    listed = {item.source for pack in sharing for item in pack.items["skills"].values()}
    files = (
        f"skills/{path.parent.name}/SKILL.md" for path in source.path.glob("skills/*/SKILL.md")
    )
    if sharing and (rest := sorted(os.path.dirname(f) for f in files if f not in listed)):
        found.append(
            plugin(source, source.path, {"name": "unlisted", "source": "", "skills": rest})
        )


def _how_to_add(place: Any) -> str:
    place = place if isinstance(place, dict) else {}
    url = place.get("url") or (place.get("repo") and f"github:{place['repo']}")
    if not url:
        return "Download it, and add its folder."
    parts = {"--ref": place.get("sha") or place.get("ref"), "--path": place.get("path")}
    return f"Run `packs add {url}{''.join(f' {k} {v}' for k, v in parts.items() if v)}`."


def plugin(source: Source, folder: Path, entry: Json) -> Foreign:
    """`entry` is what a marketplace says of it."""
    own = source.json(folder / MANIFEST)
    about = {**entry, **own}
    pack = Foreign(str(entry.get("name") or own.get("name") or folder.name), Tree(folder, source))
    pack.spec = {key: str(about[key]) for key in ("version", "description") if about.get(key)}
    for kind in KINDS:
        listed = [*as_list(own.get(kind)), *as_list(entry.get(kind))]
        is_choice = kind == "skills" and kind in entry and pack.tree.path == source.top
        pack.find(kind, [*[kind] * (not is_choice), *_places(pack, kind, listed)])
    for config, file in _configs(pack, "hooks", "hooks/hooks.json", own, entry):
        if config.get("modules"):
            source.note(f"Left out: the mod of {pack.name}, which only Claude Code can load.")
        hooks.add(pack, {k: v for k, v in config.items() if k[:1].isupper()}, file, _same)
    for config, file in _configs(pack, "mcpServers", ".mcp.json", own, entry):
        servers.add(pack, map_text(config, _in_pack), file, {"CLAUDE_PLUGIN_ROOT": PACK_DIR})
    items.adapt(pack, _in_pack)
    _drop_tool_prefix(pack, str(about.get("name") or pack.name))
    if _needs_its_files(pack):
        names = (n for n in sorted(os.listdir(folder)) if n[0] != "." or n == ".claude-plugin")
        pack.files |= pack.tree.gather(name for name in names if name != "node_modules")
    _note_the_rest(pack, about)
    return pack


def _same(text: str) -> str:
    return text


def _in_pack(text: str) -> str:
    return _ROOT.sub(lambda _: PACK_DIR, text)


def _places(pack: Foreign, key: str, listed: list[Any]) -> Iterator[str]:
    for place in listed:
        path = pack.tree.path / str(place)
        if (
            isinstance(place, str)
            and path.exists()
            and path.resolve().is_relative_to(pack.tree.path)
        ):
            inside = Path(os.path.relpath(path, pack.tree.path)).as_posix()
            yield inside.removesuffix("SKILL.md").rstrip("/").removesuffix(".")
        else:
            pack.tree.source.note(f"Left out: {key} of {pack.name} names {place}, which it lacks.")


def _configs(pack: Foreign, key: str, usual: str, *manifests: Json) -> Iterator[tuple[Json, Path]]:
    """Each is in the usual file, in one that a manifest names, or in the manifest itself."""
    given = [part for manifest in manifests for part in as_list(manifest.get(key))]
    named = _places(pack, key, [part for part in given if not isinstance(part, dict)])
    files = [pack.tree.path / name for name in dict.fromkeys((usual, *named))]
    found = [(pack.tree.source.json(file), file) for file in files]
    found += [(part, pack.tree.path / MANIFEST) for part in given if isinstance(part, dict)]
    for at, (config, file) in enumerate(found):
        if config not in (earlier for earlier, _ in found[:at]):
            yield pack.tree.source.table(config, key, file) if key in config else config, file


def _drop_tool_prefix(pack: Foreign, name: str) -> None:
    """A plugin's servers are rendered as the project's own."""

    def plain(text: str) -> str:
        return text.replace(f"mcp__plugin_{name}_", "mcp__")

    pack.spec = map_text(pack.spec, plain)
    for item in pack.all_items():
        item.change_text(plain)


def _needs_its_files(pack: Foreign) -> bool:
    """Then it needs them all, since its scripts import from any of its folders."""
    texts = (f"{item.body}{item.fields}" for item in pack.all_items())
    runs = any(PACK_DIR in str(s.get("command")) for s in pack.spec.get("mcp", {}).values())
    return runs or bool(pack.spec.keys() & {"rules", "hosts"}) or any(PACK_DIR in t for t in texts)


def _note_the_rest(pack: Foreign, about: Json) -> None:
    source, folder = pack.tree.source, pack.tree.path
    for key, usual in _NOT_CARRIED.items():
        if about.get(key) or (usual and (folder / usual).exists()):
            source.note(f"Left out: {key} of {pack.name}, which packs have no place for.")
    if (folder / "bin").is_dir():
        source.note(f"The programs in bin/ of {pack.name} are not put on PATH.")
    if pack.files and (folder / "node_modules").is_dir():
        source.note(f"Left out: node_modules of {pack.name}.")
