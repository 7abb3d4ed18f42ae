name: tdd
version: 1.0.0
description: No code before a failing test.

workflows:
  tdd:
    scope: session
    start: red
    states:
      red:
        instructions: Write one failing test.
        rules:
          tests-only:
            on: tool.before
            when: {tool: [write, edit], not: {path: tests/}}
            deny: Write the failing test first.
        next:
          green: {on: tool.after, when: {runs: pytest, ok: false}}
      green:
        instructions: Make it pass.
        next:
          red: {on: tool.after, when: {runs: pytest, ok: true}}
