"""Runs every benchmark, or the first one named with the arguments that follow."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def main():
    scripts = sorted(p.stem for p in HERE.glob("*.py") if p.stem not in ("all", "timing"))
    failed = []
    for name in sys.argv[1:2] or scripts:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, HERE / f"{name}.py", *sys.argv[2:]]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
