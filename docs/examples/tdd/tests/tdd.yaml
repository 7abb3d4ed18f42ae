code waits for a failing test:
  steps:
    - user: add a slug function
      expect: {model_sees: Write one failing test.}
    - write: {path: slug.py, content: "def slug(): ...\n"}
      expect: {decision: deny, model_sees: Write the failing test first., files: {slug.py: false}}
    - shell: echo x = 1 > slug.py
      expect: {decision: deny}
    - write: {path: tests/test_slug.py, content: "from slug import slug\n"}
      expect: {decision: allow}
    - shell: pytest | tail
      result: {output: 1 error, exit: 1}
      expect: {state: {tdd: red}, model_sees: Run it alone}
    - shell: pytest
      result: {output: 1 error, exit: 1}
      expect: {state: {tdd: green}, model_sees: Make it pass.}
    - write: {path: slug.py, content: "def slug(): ...\n"}
      expect: {decision: allow}
    - shell: pytest
      expect: {state: {tdd: red}}

the state lasts, and the user can move it:
  steps:
    - user: hello
    - expect: {status: "[tdd: red]", needs: [status]}
    - user: /workflow tdd green
      expect: {model_called: false, user_sees: "tdd: green"}
    - user: go on
      expect: {model_sees: Make it pass.}
    - compact: true
    - user: go on
      expect: {model_sees: Make it pass., model_lacks: Write one failing test.}
    - resume: true
    - user: /workflow
      expect: {user_sees: "tdd: green"}
    - user: go on
      expect: {model_sees: Make it pass.}
    - expect: {status: "[tdd: green]", needs: [status]}
    - {session: other, user: hello, expect: {model_sees: Write one failing test.}}
    - {session: other, user: /workflow off, expect: {user_sees: "tdd: off"}}
    - {session: other, user: just write it}
    - write: {path: slug.py, content: "x = 1\n"}
      expect: {decision: allow}
    - expect: {status_lacks: tdd, needs: [status]}

the model cannot move it:
  steps:
    - user: add a slug function
    - skill: workflow
    - shell: python3 .packs/run.py tdd workflow green
      real: true
    - reply: /workflow tdd green
      expect: {state: {tdd: red}}
