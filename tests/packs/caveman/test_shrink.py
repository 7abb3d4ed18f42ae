import os
import random
import re
from pathlib import Path

import pytest

from agentpacks.engine.runtime.api import BadInput, Event, Host
from agentpacks.packs.caveman.shrink import logs, output
from support.caveman import LOGS, context, error_lines, recorded

PASSES = "".join(f"tests/test_a.py::test_{n} PASSED    [ 50%]\n" for n in range(60))
FAILING = PASSES + "=== FAILURES ===\nE   assert 1 == 2\n=== 1 failed, 60 passed in 1s ===\n"


@pytest.fixture
def ctx(tmp_path):
    return context(tmp_path)


def shrunk(command, text, ctx):
    return output.shrink({"command": command, "text": text}, ctx)


def after_shell(ctx, text, **fields):
    event = Event("tool.after", tool="shell", input={"command": "pytest -v"}, output=text, **fields)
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
        assert error_lines(short) == error_lines(text), path.name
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
    ],
)
def test_a_wrong_filter_is_named(ctx, spec, cause):
    ctx.data["filters"] = {"ours": spec}
    with pytest.raises(BadInput, match=f"'ours'.*{cause}"):
        output.check_filters({}, ctx)


def test_the_full_text_is_private_masked_and_expires(ctx):
    token = "ghp_" + "a1B2c3" * 6
    path = saved_log(shrunk("pytest", f"using {token}\n{FAILING}", ctx))
    assert FAILING in path.read_text()
    assert token not in path.read_text()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    logs.expire(ctx.event, ctx)
    os.utime(path, (0, 0))
    logs.expire(ctx.event, ctx)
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
