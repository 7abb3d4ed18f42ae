"""Compare and apply alone, with no packs to load: 6,500 files, and ten times fewer."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.rendering import FakeTarget, Site, hook


def host(name, count):
    files = {f"agents/a{i}.md" for i in range(count // 4)}
    for i in range(count):
        files |= {f"skills/s{i}/SKILL.md", f"skills/s{i}/notes.md", f"commands/c{i}.md"}
    texts = {f".{name}/{path}": f"{path}\n" * 60 for path in sorted(files)}
    return FakeTarget(texts, [hook(event=str(i)) for i in range(12) if name == "fake"], name)


def measure(count):
    targets = [host("fake", count), host("other", count)]
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        steps = {
            "first": lambda: site.render(*targets),
            "unchanged": lambda: site.render(*targets),
            "check": lambda: site.render(*targets, write=False),
            "uninstall": site.uninstall,
        }
        for name, step in steps.items():
            start, cpu = time.perf_counter(), time.process_time()
            step()
            cpu, wall = time.process_time() - cpu, time.perf_counter() - start
            print(
                f"{count * 6.5:6,.0f} files, {name:9} {cpu * 1e3:5.0f} ms CPU {wall * 1e3:5.0f} ms"
            )


def main():
    for count in (100, 1000):
        measure(count)


if __name__ == "__main__":
    main()
