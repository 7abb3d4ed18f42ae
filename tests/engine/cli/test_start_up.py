import subprocess
import sys

from agentpacks.packs import DEFAULTS

SCRIPT = """
import sys
from agentpacks.engine.cli.main import main
import ruamel.yaml
ruamel.yaml.YAML = None  # only the slow parser needs it
assert main(sys.argv[1:]) == 0
print(*sys.modules)
"""
SLOW = {"cerberus", "jinja2", "importlib.metadata", "hashlib", "shutil"}
PROGRAM = "from agentpacks.engine.cli.main import main; raise SystemExit(main())"


def run(project, script, *words):
    command = [sys.executable, "-c", script, *words]
    return subprocess.run(command, cwd=project, text=True, capture_output=True)


def test_the_default_packs_render_with_nothing_slow(project):
    words = run(project, SCRIPT, "render", "-t", "claude,opencode,cave").stdout.split()
    assert all((project.root / ".packs/packs" / name).is_dir() for name in DEFAULTS)
    assert "agentpacks.engine.render.apply" in words and not SLOW & set(words)


def test_a_quick_exit_loses_no_output_and_no_exit_code(project):
    check = run(project, PROGRAM, "render", "-t", "claude", "--check")
    assert check.returncode == 1 and check.stdout.endswith("Run `packs render`.\n")
    diff = run(project, PROGRAM, "render", "-t", "claude", "--dry-run")
    assert diff.returncode == 0
    assert diff.stdout == project.packs("render", "-t", "claude", "--dry-run").out
