import random
import subprocess

from agentpacks.engine.runtime.globs import Globs

PARTS = ["a", "b", "*.py", "*", "**", "a*", "?", "[ab]", "[!a]", "c.py"]
NAMES = ["a", "b", "ab", "c.py"]


def test_patterns_mean_what_git_says(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    chance = random.Random(1)
    for _ in range(60):
        patterns = [
            chance.choice(["", "", "!"])
            + chance.choice(["", "", "/"])
            + "/".join(chance.choices(PARTS, k=chance.randint(1, 3)))
            + chance.choice(["", "", "/"])
            for _ in range(chance.randint(1, 3))
        ]
        paths = {"/".join(chance.choices(NAMES, k=chance.randint(1, 4))) for _ in range(40)}
        (tmp_path / ".gitignore").write_text("\n".join(patterns))
        ignored = subprocess.run(
            ["git", "check-ignore", "--no-index", *paths],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        ).stdout.split()
        assert set(filter(Globs(patterns).match, paths)) == set(ignored), patterns


def test_outside_the_root_only_unanchored_patterns_match():
    assert Globs(["id_rsa"]).match("../../.ssh/id_rsa")
    assert not Globs(["src/a", "*/src/a"]).match("../src/a")


def test_a_pattern_for_any_depth_reaches_into_the_folders_that_it_names():
    globs = Globs(["**/.host/settings.json"])
    reached = [globs.reaches_into(folder) for folder in (".host", "app/.host", "app", ".host/x")]
    assert reached == [True, True, False, False]
