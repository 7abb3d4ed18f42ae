"""A render for two hosts beside rulesync's, from the same text, taking turns."""

import os
import random
import runpy
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from timing import PACKS, environment, seconds, write

PINNED = runpy.run_path(str(Path(__file__).parents[1] / "hosts/pinned.py"))
PEER = PINNED["CACHE"] / "rulesync"
NODE = f"node-{PINNED['_PLATFORM']}"
WORDS = ["check", "the", "build", "before", "you", "change", "any", "file", "and", "say", "what", "failed", "with", "its", "line"]


def install_peer():
    if not (PEER / "node_modules/rulesync").exists():
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        packages = ["rulesync@17.0.0", f"{NODE}@22"]
        subprocess.run(["npm", "install", "--prefix", PEER, *flags, *packages], check=True)
    modules = PEER / "node_modules"
    return [modules / NODE / "bin/node", modules / "rulesync/dist/cli/index.js"]


def sources(skills, agents):
    """Each skill has a reference file, and there are as many commands as skills."""
    chance = random.Random(0)

    def text(lines):
        return "".join(" ".join(chance.choices(WORDS, k=14)) + ".\n" for _ in range(lines))

    files = {}
    for n in range(skills):
        head = f'description: "Task {n}: {text(1).strip()}"\n'
        files[f"skills/s{n}/SKILL.md"] = f"---\nname: s{n}\n{head}---\n{text(20)}"
        files[f"skills/s{n}/reference.md"] = text(20)
        files[f"commands/c{n}.md"] = f"---\ndescription: {text(1)}---\n{text(10)}$ARGUMENTS\n"
    for n in range(agents):
        files[f"agents/a{n}.md"] = f"---\nname: a{n}\ndescription: {text(1)}---\n{text(20)}"
    return files


def one_round(root, files, command, env):
    shutil.rmtree(root, ignore_errors=True)
    write(root, files)
    os.sync()
    times = [seconds(words, root, env) for words in (command, command, [*command, "--check"])]
    return times, sum(path.is_file() for path in root.rglob("*")) - len(files)


def main():
    features = ["--features", "skills,commands,subagents"]
    peer = [*install_peer(), "generate", "--targets", "claudecode,opencode", *features]
    for skills, agents, rounds in ((10, 2, 9), (1000, 250, 3)):
        files = sources(skills, agents)
        ours = {f"team/{name}": text for name, text in files.items()}
        ours |= {"team/pack.yaml": "name: team\n", "packs.yaml": "packs: {team: {path: team}}\n"}
        theirs = {f".rulesync/{n.replace('agents/', 'subagents/')}": t for n, t in files.items()}
        sides = {
            "packs": (ours, [PACKS, "render", "-t", "claude,opencode"]),
            "rulesync": (theirs, peer),
        }
        times, written = {name: [] for name in sides}, {}
        with tempfile.TemporaryDirectory() as scratch:
            for _ in range(rounds):
                for name, side in sides.items():
                    took, written[name] = one_round(
                        Path(scratch, name), *side, environment(scratch)
                    )
                    times[name].append(took)
        print(f"{skills} skills, {skills} commands, {agents} agents; files written: {written}")
        for at, job in enumerate(("first", "unchanged", "--check")):
            mine, other = (statistics.median(took[at] for took in times[name]) for name in sides)
            print(
                f"  {job:10} packs {mine:6.3f} s   rulesync {other:6.3f} s   {other / mine:4.1f}x"
            )


if __name__ == "__main__":
    main()
