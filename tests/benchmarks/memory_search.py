"""Memory search through MCP, capture and session start, in a small and in a large store.

    python tests/benchmarks/memory_search.py [--rows 1000000] [--keep FOLDER]

One project holds every row. Words follow Zipf's law, so the commonest are in most rows.
Times are wall time, so run it on an idle machine.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles
from types import SimpleNamespace

from agentpacks.engine.runtime.api import Event, Host
from agentpacks.packs.cavemem import account, capture
from agentpacks.packs.cavemem.settings import Settings
from agentpacks.packs.cavemem.store import opened

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aiou"]
WORDS = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
random.Random(0).shuffle(WORDS)
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
QUERIES = {
    "one common word": lambda r: r.choice(WORDS[:10]),
    "three common words": lambda r: " ".join(r.sample(WORDS[:30], 3)),
    "three middling words": lambda r: " ".join(r.sample(WORDS[30:1000], 3)),
    "rare and common words": lambda r: f"{r.choice(WORDS[5000:])} {r.choice(WORDS[:10])}",
    "an identifier": lambda r: r.choice(WORDS[:300]) + r.choice(WORDS[:300]).title(),
    "a path": lambda r: f"src/{r.choice(WORDS[:300])}/{r.choice(WORDS[:300])}.py",
    "twelve words": lambda r: " ".join(r.choices(WORDS, cum_weights=WEIGHTS, k=12)),
    "the start of a word": lambda r: r.choice(WORDS)[:4],
    "no match": lambda r: f"xq{r.randrange(10**6)}",
}


def records(project, rows):
    chance = random.Random(1)
    for number in range(rows):
        a, b, c, d, *rest = chance.choices(WORDS, cum_weights=WEIGHTS, k=30)
        yield {
            "project": project,
            "cwd": project,
            "session": f"s{number // 100}",
            "ide": "benchmark",
            "ts": 1_700_000_000_000 + number * 1000,
            "origin": f"{number:024x}",
            "kind": {0: "user_prompt", 99: "turn_summary"}.get(number % 100, "tool_use"),
            "content": f"src/{a}/{b}.py {c}{d.title()} {' '.join(rest)}",
            "files": [f"src/{a}/{b}.py"] if number % 10 == 5 else [],
        }


def fill(project, rows):
    source = records(project, rows)
    with opened(Settings(), write=True) as store:
        while batch := list(itertools.islice(source, 5000)):
            with store.writing():
                store.add(batch)


def milliseconds(work, times):
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        taken.append((time.perf_counter() - start) * 1000)
    return taken


def spread(taken):
    return f"median {median(taken):6.2f} ms, p95 {quantiles(taken, n=20)[-1]:6.2f} ms"


def time_searches(project):
    command = [str(Path(sys.executable).with_name("packs")), "mcp", "cavemem"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project, text=True, **pipes) as server:

        def search(query):
            params = {"name": "search", "arguments": {"query": query}}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            result = json.loads(server.stdout.readline())["result"]
            assert not result.get("isError"), result
            return json.loads(result["content"][0]["text"])

        assert search(WORDS[0])
        chance, everything = random.Random(2), []
        for title, make in QUERIES.items():
            taken = milliseconds(lambda make=make: search(make(chance)), 60)
            print(f"  search, {title:22} {spread(taken)}")
            everything += taken
        print(f"  search, {'all of these':22} {spread(everything)}")


def time_events(project):
    options, host = {"exclude": []}, Host("benchmark")
    ctx = SimpleNamespace(
        root=project, cwd=project, session="now", options=options, host=host, dry_run=False
    )
    call = Event("tool.after", tool="read", name="read", paths=["a.py"], output="x = 1\n" * 200)

    def turn():
        capture.record(Event("turn.end", reply="Done."), ctx)

    def start():
        with opened(Settings()) as store:
            assert account.write(store, project)[0]

    work = {"capture of a call": lambda: capture.record(call, ctx), "end of a turn": turn}
    for title, step in {**work, "session start": start}.items():
        print(f"  {title:30} {spread(milliseconds(step, 100))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--keep", help="build the stores here, and use them again next time")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for rows in (1000, args.rows):
            home = Path(args.keep or scratch).resolve() / str(rows)
            project = str(home / "project")
            os.environ["HOME"] = str(home)
            if not home.exists():
                os.makedirs(project)
                fill(project, rows)
            print(f"{rows:,} observations, {os.path.getsize(Settings().store) / 1e6:.0f} MB")
            time_searches(project)
            time_events(project)


if __name__ == "__main__":
    main()
