"""Renders a pack for Caveman Code, and starts the host outside RPC mode."""

import os
import textwrap

import pytest

from agentpacks.engine.testing.stage import Stage
from agentpacks.targets.cave.drivers import live
from agentpacks.targets.cave.plugin import Cave

real_host = pytest.mark.skipif(
    not os.environ.get("CAVE_BIN"), reason="The stand-in lacks this; set CAVE_BIN."
)


def pack_files(spec, files=None, config="", folder=""):
    """A pack named `team`, and a packs.yaml that chooses it."""
    own = {"pack.yaml": "name: team\n" + textwrap.dedent(spec), **(files or {})}
    chosen = {f"{folder}packs.yaml": "packs:\n  team: {path: team}\n" + config}
    return chosen | {f"{folder}team/{name}": textwrap.dedent(text) for name, text in own.items()}


def render(project, spec, files=None, config="", targets=("cave",)):
    project.write(pack_files(spec, files, config))
    done = project.packs("render", *(f"--target={target}" for target in targets))
    assert done.code == 0, done.err
    return done


def stage_for(project, home=None, is_live=True):
    return Stage(Cave().drivers(is_live)[0], project.root, home)


def run_print(stage, *words, env=None):
    """One run in print mode, which has no UI."""
    command, variables = live.prepare(stage)
    done = stage.run([*command, "-p", *words], variables | (env or {}))
    assert done.returncode == 0, done.stderr
    return done
