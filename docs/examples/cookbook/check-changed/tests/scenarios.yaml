only the changed files are checked:
  files:
    legacy.py: "wrong\n"
    .venv/bin/mypy: |
      #!/bin/sh
      grep -H wrong "$@"; test $? = 1
  steps:
    - write: {path: a.py, content: "wrong\n"}
    - write: {path: b.py, content: "right\n"}
    - reply: Done.
      expect: {turn: continues, model_sees: "a.py:wrong", model_lacks: "legacy.py:wrong"}
    - {shell: rm a.py, real: true}
    - reply: Done.
      expect: {turn: ends, state: {changed: []}}
