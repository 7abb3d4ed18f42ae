a session starts with the state of the work tree:
  git: true
  files: {a.py: "x = 1\n"}
  steps:
    - user: hello
    - files: {a.py: "x = 2\n"}
    - session: next
      user: where were we?
      expect: {model_sees: [The work tree at the start, M a.py]}

outside a repository nothing is said:
  steps:
    - user: hello
      expect: {model_lacks: The work tree at the start}
