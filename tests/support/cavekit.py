"""A sound spec, and git with a clock of the test's choosing."""

import os
import subprocess
import time

SPEC = """\
# SPEC

## §G GOAL
Store uploads.

## §C CONSTRAINTS
- no database

## §I INTERFACES
- api: POST /files → 201
- cmd: `store ls`

## §R RESEARCH
id|topic|finding|src
R1|limits|proxy stops at 20 MB|https://example.org/proxy

## §V INVARIANTS
V1: ∀ file → size ≤ 10 MB → cmd: pytest -k size
V2: name ∉ {`..`, ``} & type ∈ png|jpg

## §T TASKS
id|status|task|cites|accept
T1|x|limit size|V1,I.api|11 MB → 413
T2|.|take `png\\|jpg`|V2|.
T3|.|list files|I.cmd|one per line

## §B BUGS
id|date|cause|fix
B1|2024-02-29|size read as bits|V1
"""


def changed(*pairs):
    text = SPEC
    for old, new in zip(pairs[::2], pairs[1::2]):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def git(project, *words, days_ago=0):
    date = f"{int(time.time()) - days_ago * 86400} +0000"
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    env = {**os.environ, "GIT_AUTHOR_DATE": date}
    subprocess.run(["git", *who, *words], cwd=project, env=env, check=True, capture_output=True)


def commit(project, files, subject="Work", days_ago=0):
    project.write(files)
    if not (project / ".git/HEAD").exists():
        git(project, "init")
    git(project, "add", *files)
    git(project, "commit", "-m", subject, days_ago=days_ago)
