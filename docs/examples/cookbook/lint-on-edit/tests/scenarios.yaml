the model hears only of findings:
  programs: {ruff: {output: All checks passed!}}
  steps:
    - write: {path: a.py, content: "x = 1\n"}
      expect: {model_lacks: [Fix these now, All checks passed]}
    - programs: {ruff: {output: "b.py:1:8: F401 unused import", exit: 1}}
      write: {path: b.py, content: "import os\n"}
      expect: {model_sees: [Fix these now, F401 unused import]}
