import os
import random
import re
import tracemalloc
from pathlib import Path

import pytest

from agentpacks.engine.runtime.api import BadInput, Event, Host
from agentpacks.engine.runtime.shell import scan
from agentpacks.packs.caveman.shrink import logs, output
from support.caveman import LOGS, context, error_lines, recorded, unfolded

PASSES = "".join(f"tests/test_a.py::test_{n} PASSED    [ 50%]\n" for n in range(60))
FAILING = PASSES + "=== FAILURES ===\nE   assert 1 == 2\n=== 1 failed, 60 passed in 1s ===\n"


@pytest.fixture
def ctx(tmp_path):
    return context(tmp_path)


def shrunk(command, text, ctx):
    return output.shrink({"command": command, "text": text}, ctx)


def after_shell(ctx, text, **fields):
    event = Event("tool.after", tool="shell", input={"command": "pytest -v"}, output=text, **fields)
    ctx.commands = scan(event.command)
    actions = output.after_shell(event, ctx)
    return actions and actions["rewrite"]["output"]


def saved_log(short):
    return Path(re.search(r"Full text: (.*)\]", short)[1])


@pytest.mark.parametrize("folder", ["tuning", "held-back"])
def test_recorded_logs_get_shorter_and_keep_every_error_line(folder, ctx):
    ctx.dry_run = True
    before = after = 0
    for path in (LOGS / folder).glob("*.log"):
        command, text = recorded(path)
        short = shrunk(command, text, ctx)
        assert error_lines(unfolded(short)) == error_lines(text), path.name
        before, after = before + len(text), after + len(short)
    assert after < before / 5


@pytest.mark.parametrize(
    "command",
    [
        "python3 -m pytest",
        "cd a && uv run pytest -v 2>&1 | tail -99",
        ".venv/bin/pytest",
        "make test",
    ],
)
def test_a_tool_is_known_however_it_is_started(command, ctx):
    assert "passing tests 60" in shrunk(command, FAILING, ctx)


@pytest.mark.parametrize(
    "command",
    ["cat a.log", "tail a.log", "pytest -v | grep PASSED", "git diff", "pytest; head a", "make -n"],
)
def test_content_stays_whole(command, ctx):
    text = FAILING + "\x1b[31mthe same line\x1b[0m\n" * 99
    assert shrunk(command, text, ctx) == text


def test_another_programs_lines_are_not_taken_for_noise(ctx):
    assert shrunk("./report.sh", FAILING, ctx) == FAILING


def test_any_program_loses_colours_meters_and_repeats(ctx):
    meter = "".join(f"copying {n}%\r" for n in range(100))
    text = f"\x1b[1mstart\x1b[0m\r\n{meter}error at 7%\rcopied\n" + "waiting\n" * 99 + "end\n"
    assert shrunk("./deploy", text, ctx).startswith(
        "start\nerror at 7%\ncopied\nwaiting\n[the line above, 98 more times]\nend\n"
        "[Lines left out: progress 100, repeats 98. "
    )


def test_a_failure_report_keeps_even_lines_that_look_like_noise(ctx):
    report = "=== FAILURES ===\n" + PASSES + "  recurse()\n" * 20 + "\n\n\n"
    assert report in shrunk("pytest", PASSES + report + "=== 1 failed ===\n", ctx)


GO_PASSES = "=== RUN   TestA\n--- PASS: TestA (0.00s)\n" * 20


@pytest.mark.parametrize(
    ("command", "noise", "whole"),
    [
        ("go test -v", GO_PASSES, "=== RUN   TestExits\nFAIL\tshop\t0.005s\n"),
        ("pytest -vs", PASSES, "a.py::test_exits \nbye\n"),
        ("pytest", PASSES, "a.py ..F.s   [ 50%]\n"),
        (
            "pytest",
            PASSES,
            "= FAILURES =\n--- Captured stdout call ---\n= test session starts =\n" + PASSES,
        ),
        ("tape t.js", "# fine\nok 1 equal\n" * 30, "# totals\nnot ok 2 equal\n"),
        ("node --test", "# Subtest: a\nok 1 - a\n" * 30, "# Subtest: hangs\nTerminated\n"),
        ("make", "cc -c -o a.o a.c\n" * 30, "cc -o app a.o -lx\n/usr/bin/ld: cannot find -lx\n"),
        ("make", "cc -c -o a.o a.c\n" * 30, "checking for z... Segmentation fault\n"),
        ("make", "cc -c -o a.o a.c\n" * 30, "gcc (Debian 12.2.0) 12.2.0\n"),
        ("uv run job.py", " + idna==3.7\n" * 30, "Processing order 7\nremoving user ann\n"),
        ("pytest", PASSES, "collected 0 items\ncollected 9 items / 1 error\n"),
        ("pytest --cov", PASSES, "a.py  9  1  89%\nb.py  900  1  100%\nTOTAL  9  0  100%\n"),
        ("jest", "  ✓ adds\n" * 30, "All files | 100 | 100 | 100 | 100 |\n"),
        ("jest", "  ✓ adds\n" * 30, " a.js | 100 | 50 | 100 | 100 | 7\n"),
        ("cargo build", "   Compiling a v1.0\n" * 30, "    Finished `dev` profile in 1s\n"),
        ("npm run build", "  ✓ adds\n" * 30, "✓ built in 1.2s\n"),
        ("npm run changes", "  ✓ adds\n" * 30, "@@ -1,9 +1,9 @@\n ✓ a\n" + "+ the same line\n" * 9),
    ],
)
def test_what_only_resembles_noise_or_names_the_culprit_stays(command, noise, whole, ctx):
    assert shrunk(command, f"{noise}{whole}end\n", ctx).startswith(f"{whole}end\n[Lines left out")


def test_a_stack_frame_is_not_taken_for_a_suites_name(ctx):
    trace = "Error: logged\n    at run (a.js:1:2)\n"
    text = "  cart\n    total\n      ✓ adds\n" + trace + "      ✓ adds\n" * 30 + "31 passing\n"
    assert shrunk("mocha", text, ctx).startswith(trace + "31 passing\n")


@pytest.mark.parametrize(
    ("command", "noise"),
    [
        ("pytest", "tests/test_a.py ..s..x.   [ 10%]\n"),
        ("pytest -n2 -v", "a.py::test_a[x y] \n[gw0] [ 10%] PASSED a.py::test_a[x y] \n"),
        ("python manage.py test", "test_a (shop.Cart.test_a)\nIt starts empty. ... ok\n"),
        ("pip install -v .", "  copying src/a.py -> build/lib/a.py\n  running build_ext\n"),
        ("uv sync", " Downloaded pygments\n   Building shop @ file:///shop\n + idna==3.7\n"),
        ("poetry install", "  - Installing idna (3.7)\n"),
        ("yarn add express", "[1/4] Resolving packages...\n├─ accepts@1.3.8\n"),
        ("pnpm install", "Progress: resolved 82, reused 0, downloaded 82, added 82\n"),
        ("vitest run", " ✓ src/a.test.ts (4 tests) 12ms\n"),
        ("./gradlew test", "> Task :classes UP-TO-DATE\nCartTest > adds PASSED\n"),
        (
            "git clone --progress x",
            "Receiving objects:   9% (9/99)\rResolving deltas: 100% (3/3)\n",
        ),
        ("pytest --cov", "src/a.py   12   0   4   0   100%\n"),
        ("npx jest --coverage", "  a.js   |   100 |   100 |   100 |   100 |   \n"),
        ("npx jest --coverage", "------|---------|----------|---------|---------|----\n"),
        ("cargo build -v", "     Running `/usr/bin/rustc --crate-name a --error-format=json`\n"),
        ("pip install a", "[notice] A new release of pip is available: 23.2 -> 26.2\n"),
        ("mamba install zlib", "  + zlib   1.3.1  hb9d3cd8_2  conda-forge   92kB\n"),
    ],
)
def test_a_tools_chatter_goes(command, noise, ctx):
    assert shrunk(command, noise * 30 + "end\n", ctx).startswith("end\n[Lines left out")


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("pytest -v", "a.py::test_{n} SKIPPED ({reason})   [ {n}%]"),
        ("python -m unittest -v", "test_{n} (a.A.test_{n}) ... skipped '{reason}'"),
        ("cargo test", "test a::case_{n} ... ignored, {reason}"),
    ],
)
def test_the_first_skipped_test_of_each_reason_stays(command, line, ctx):
    lines = [line.format(n=n, reason=["no GPU", "too slow"][n % 2]) + "\n" for n in range(30)]
    short = shrunk(command, "".join(lines) + "end\n", ctx)
    assert short.startswith(f"{lines[0]}{lines[1]}end\n[Lines left out: skipped tests 28.")


def numbered(line):
    return "".join(line.format(n=n) + "\n" for n in range(16))


STACK = numbered("      at step{n} (src/cart/totals.js:{n}:12)")
FRAMES = numbered("src/cart.py:{n}: in total\n    return step{n}()")
TRACEBACK = numbered('  File "cart.py", line {n}, in total\n    step{n}()')
SOURCE = "    def total():\n" + numbered("        step{n}(cart, prices)")
MESSAGE = numbered("    the cart's line {n} has no price")
UNITTEST = f"{'=' * 70}\nFAIL: test_{{n}}\n{'-' * 70}\nTraceback (most recent call last):\n"
# The command, what comes before the passage that repeats, that passage, and what follows it.
FAILURES = [
    ("pytest", "= FAILURES =\n___ test_{n} ___\n", FRAMES, numbered("E   KeyError: cart {n}")),
    ("pytest", "= FAILURES =\n___ test_{n} ___\n", SOURCE, f">   assert paid(\n{MESSAGE}"),
    ("python -m unittest", UNITTEST, TRACEBACK, f"AssertionError: unpaid\n{MESSAGE}"),
    ("jest", f"  ● adds {{n}}\n\n{MESSAGE}\n", STACK, ""),
    ("node --test", f"not ok {{n}}\n  error: |-\n{MESSAGE}  stack: |-\n", STACK, ""),
    ("cargo test", "failures:\n---- t{n} ----\n", numbered("   {n}: f\n     at a.rs:{n}"), ""),
    ("cargo build", "warning: {n}\n --> a.rs:1:1\n", numbered("  = note: see page {n}"), "\n"),
    ("make", "a.h:3:9: warning: unused\n", numbered("    {n} | int unused_{n};"), ""),
    ("mvn test", "[ERROR] test{n}\n", numbered("\tat shop.Cart.step(Cart.java:{n})"), ""),
]


def failing(count, heading, passage, message):
    return "".join(heading.format(n=n) + passage + message for n in range(count)) + "end\n"


@pytest.mark.parametrize(("command", "heading", "passage", "message"), FAILURES)
def test_each_of_many_failures_keeps_its_heading_location_and_message(
    command, heading, passage, message, ctx
):
    text = failing(9, heading, passage, message)
    short = shrunk(command, text, ctx)
    assert short.count("[passage 1 again]") == 8
    assert unfolded(short).startswith(text)
    assert all(heading.format(n=n) in short for n in range(9))
    locations = re.findall(r".*(?::\d|, line ).*\n", passage)
    for kept in filter(str.strip, (message, *locations[:1], *locations[-1:])):
        assert short.count(kept) == text.count(kept)


@pytest.mark.parametrize(("command", "heading", "passage", "message"), FAILURES)
def test_three_failures_stay_whole(command, heading, passage, message, ctx):
    text = failing(3, heading, passage * 4, message)
    assert shrunk(command, text, ctx) == text


def test_a_teams_parts_cannot_fold_a_fault(ctx):
    ctx.data["filters"] = {"ours": {"runs": "bake", "keep": {"from": "PROBLEMS", "parts": " "}}}
    short = shrunk("bake", failing(9, "PROBLEMS\n", MESSAGE, "  error: burnt\n"), ctx)
    assert short.count("  error: burnt\n") == 9 and short.count(MESSAGE) == 1


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("./report.sh", f"  ● a\n{STACK}" * 9),
        ("npm run changes", ("@@ -1,9 +1,9 @@\n" + STACK) * 9),
    ],
)
def test_a_diff_and_unknown_output_are_never_folded(command, text, ctx):
    assert shrunk(command, text + "end\n", ctx) == text + "end\n"


def test_references_lead_back_to_the_whole_report(ctx):
    ctx.dry_run = True
    chance, references = random.Random(4), 0
    pieces = [FRAMES, FRAMES[:150] + "\n", "\n", "___ test ___\n", "E   KeyError: 1\n", STACK]
    pieces += [SOURCE, "\n", "\n"]
    for _ in range(20):
        text = "= FAILURES =\n" + "".join(chance.choices(pieces, k=90)) + "1 failed\n"
        short = shrunk("pytest", text, ctx)
        assert unfolded(short).startswith(text)
        assert set(text.split("\n")) <= set(short.split("\n"))
        references += short.count(" again]")
    assert references > 20


def test_a_long_log_is_shrunk_and_saved_without_a_copy_in_memory(ctx):
    token = "ghp_" + "a1B2c3" * 6
    text = f"{PASSES * 300}using {token}\n{FAILING}"
    shrunk("pytest", text, ctx)  # compiles the patterns
    tracemalloc.start()
    short = shrunk("pytest", text, ctx)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(text) / 2
    assert saved_log(short).read_text() == text.replace(token, "[REDACTED]")


def test_a_pattern_sees_the_lines_below_but_cannot_run_into_them(ctx):
    ctx.data["filters"] = {"ours": {"runs": "bake", "drop": {"layers": "[^:]+ cached$"}}}
    text = "kept\n" + "layer cached\n" * 30 + "done: 1\n"
    assert shrunk("bake", text, ctx).startswith("kept\n")


def test_a_teams_filter_cannot_drop_a_fault(ctx):
    ctx.data["filters"] = {"ours": {"runs": "bake", "drop": {"steps": "step "}}}
    text = "".join(f"step {n}\n" for n in range(99)) + "step 99 FAILED\nstep KeyError: x\ndone\n"
    assert shrunk("bake all", text, ctx).startswith("step 99 FAILED\nstep KeyError: x\ndone\n[")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"runs": "bake", "drop": {"steps": "("}}, "missing \\)"),
        ({"runs": "bake", "dorp": {}}, "'dorp' is not one of"),
        ({"runs": "bake", "uses": "oven"}, "no such filter"),
        ({"runs": "bake", "keep": {}}, "needs 'from'"),
        ({"runs": "bake", "keep": {"from": "a", "parts": ["("]}}, "missing \\)"),
    ],
)
def test_a_wrong_filter_is_named(ctx, spec, cause):
    ctx.data["filters"] = {"ours": spec}
    with pytest.raises(BadInput, match=f"'ours'.*{cause}"):
        output.check_filters({}, ctx)


def test_the_full_text_is_private_masked_and_expires(ctx):
    token = "ghp_" + "a1B2c3" * 6
    path = saved_log(shrunk("pytest", f"using {token} as <private>\n{FAILING}", ctx))
    assert FAILING in path.read_text()
    assert token not in path.read_text()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    logs.expire(ctx.event, ctx)
    os.utime(path, (0, 0))
    logs.expire(ctx.event, ctx)
    assert not path.exists()


def test_a_long_session_sweeps_hourly_and_keeps_no_log_past_a_day(ctx):
    path = saved_log(shrunk("pytest", FAILING, ctx))
    os.utime(path, (path.stat().st_mtime - 23.5 * 3600,) * 2)
    shrunk("pytest", FAILING, ctx)
    assert path.exists()
    os.utime(path.parent.with_suffix(".swept"), (0, 0))
    shrunk("pytest", FAILING, ctx)
    assert not path.exists()


def test_a_failure_reads_as_one_or_stays_whole(ctx):
    assert "The command failed." in after_shell(ctx, FAILING, ok=False)
    ctx.host = Host("other")
    assert after_shell(ctx, FAILING, ok=False) is None


def test_output_that_the_host_cut_is_read_from_its_file(ctx, tmp_path):
    file = tmp_path / "full"
    assert after_shell(ctx, PASSES, output_file=str(file)) is None
    file.write_text("warning: at the very start\n" + FAILING)
    assert after_shell(ctx, PASSES, output_file=str(file)).startswith("warning: at the very start")
    file.write_text("".join(f"unknown line {n}\n" for n in range(9000)) + FAILING)
    assert after_shell(ctx, PASSES, output_file=str(file)) is None


def test_an_error_line_survives_wherever_it_is_put(ctx):
    ctx.dry_run = True
    chance = random.Random(3)
    for path in sorted((LOGS / "tuning").glob("*-pass.log")):
        command, text = recorded(path)
        lines = text.split("\n")
        planted = [f"{chance.choice(lines)[:30].strip()} error: planted {n}" for n in range(5)]
        planted = [
            line for line in planted if not re.search(r"[\x1b\r✓✔#]|^ok|===|---|Start", line)
        ]
        for line in planted:
            lines.insert(chance.randrange(len(lines)), line)
        assert set(planted) <= set(shrunk(command, "\n".join(lines), ctx).split("\n")), path.name
