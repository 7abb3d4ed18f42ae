import subprocess
import sys

from agentpacks.packs import DEFAULTS

SCRIPT = """
import sys
from agentpacks.engine.cli.main import main
import ruamel.yaml
ruamel.yaml.YAML = None  # only the slow parser needs it
assert main(["list", "rules"]) == 0
print(*sys.modules)
"""


def test_the_default_packs_load_with_nothing_slow(project):
    words = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=project, text=True).split()
    assert any(word.startswith(DEFAULTS) for word in words)
    assert not {"cerberus", "jinja2", "importlib.metadata"} & set(words)
