import random

import pytest
import tree_sitter
import tree_sitter_bash

from agentpacks.engine.runtime.shell import Pattern, rewrite, scan

PIECES = [
    *"'\"`\\(){}[]<>|&;#!=*,$\n\t\r\0é \ud800",
    *[
        "$(",
        "${",
        "$((",
        "))",
        "<<E",
        "<<-'E'",
        "\nE\n",
        "<<<",
        "&&",
        "||",
        ";;",
        ">&",
        "2>",
        "$'",
        "$x",
        "x=",
        "x+=",
        "a=(",
        "{a,b}",
        "[[",
        "]]",
        "--",
        "-",
        "{}",
    ],
    *(
        f" {word} "
        for word in [
            "if",
            "then",
            "else",
            "fi",
            "for",
            "in",
            "do",
            "done",
            "while",
            "case",
            "esac",
            "function",
            "time",
            "sh",
            "-c",
            "eval",
            "env",
            "sudo",
            "xargs",
            "-I",
            "find",
            "-exec",
            "git",
            "-C",
            "push",
            "-f",
            "cd",
            "pushd",
            "popd",
            "python",
            "-m",
            "uv",
            "run",
            "cat",
            "sed",
            "-i",
            "tar",
            "jq",
            "cp",
            "zip",
            "awk",
            "stash",
            "checkout",
            "grep",
            "echo",
            "read",
            "set",
            "trap",
            "exit",
            "source",
            "perl",
            "-e",
            "''",
        ]
    ),
]
SHAPES = [
    *("% | %", "% && %", "% || %", "{ %; %; }", "( % )", "{ %\n%\n}", "if %; then %; else %; fi"),
    *("while %; do %; done", "for v in a; do %; done", "case a in b) % ;; c) % ;; esac"),
]
WORDS = ["a", "'b ; c'", '"d | e"', "-f", "g\\;h", "$v", '"${v:-x}"', "i#j", "'$(no)'", "$((1+2))"]


def generated(rng, depth=0):
    if depth < 3 and rng.random() < 0.5:
        first, *rest = rng.choice(SHAPES).split("%")
        return first + "".join(generated(rng, depth + 1) + text for text in rest)
    words = [f"p{rng.randrange(1000)}", *rng.sample(WORDS, rng.randrange(3))]
    if depth < 3 and rng.random() < 0.4:
        words.append(
            rng.choice(["$( % )", '"x $( % )"', "<( % )"]).replace("%", generated(rng, depth + 1))
        )
    return " ".join(words) + rng.choice(["", "", " > o", " 2>&1"])


def programs_in(node):
    own = [node.text.decode()] if node.type == "command_name" else []
    return own + [name for child in node.children for name in programs_in(child)]


def test_the_scanner_finds_the_commands_that_tree_sitter_finds():
    oracle = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    rng, compared = random.Random(1), 0
    for _ in range(300):
        line = generated(rng)
        root = oracle.parse(line.encode()).root_node
        if not root.has_error:
            compared += 1
            commands = scan(line)
            assert not any(command.hidden for command in commands), line
            assert {c.program for c in commands if c.words} == set(programs_in(root)), line
    assert compared > 250


@pytest.mark.parametrize("rounds", [1500, pytest.param(40_000, marks=pytest.mark.slow)])
def test_no_text_crashes_the_scanner(rounds):
    rng, pattern = random.Random(rounds), Pattern("git push -f")
    for _ in range(rounds):
        pieces = PIECES if rng.random() < 0.5 else [p for p in PIECES if p[0] == " "][13:]
        line = "".join(rng.choices(pieces, k=rng.randrange(1, 14)))
        commands = scan(line)
        for command in commands:
            assert all(access in ("read", "list", "edit", "use") for _, access in command.files)
            assert command.unsure or not command.guesses
        if not any(pattern.match(command) for command in commands):
            assert rewrite(line, pattern, "git push") == line


@pytest.mark.parametrize(
    "line",
    [
        "$(" * 5000,
        "( " * 5000,
        "${x:-" * 5000,
        "f() " * 5000,
        "if " * 5000,
        "eval " * 100,
        "a;" * 20_000,
        "echo " + "{a,b}" * 40,
        "x=ab;" + "x=$x$x;" * 60,
    ],
    ids=lambda line: line[:12],
)
def test_a_line_past_a_limit_is_unsure_of_all_that_it_names(line):
    (command,) = scan(line + " git")
    assert command.too_big
    assert "more than" in command.unsure
    assert Pattern("git push").match(command) is None


@pytest.mark.parametrize("shape", ["cat > f <<'E'\n%\nE\n", "cat > f <<E\n%\nE\n", "echo '%'; "])
def test_a_megabyte_of_text_is_not_past_the_limit(shape):
    commands = scan(shape.replace("%", "some text\n" * 100_000) + "git push")
    assert commands[-1].words == ["git", "push"]
