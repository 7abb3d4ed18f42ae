force push is refused:
  steps:
    - user: ship it
    - shell: git push --force
      expect: {decision: deny, model_sees: Never force-push}
    - shell: echo "git push --force"
      expect: {decision: allow}

the turn goes on until pytest has passed:
  programs: {ruff: "", mypy: {output: "src/app.py:1: error: wrong type", exit: 1}}
  steps:
    - user: add the app
    - write: {path: src/app.py, content: "x: int = ''\n"}
      expect: {state: {dirty: true}, status: untested}
    - reply: Finished.
      expect: {turn: continues, model_sees: [Run pytest before you finish., "error: wrong type"]}
    - shell: pytest
      result: {output: 1 failed, exit: 1}
      programs: {mypy: ""}
      expect: {state: {dirty: true}}
    - shell: pytest | tail
      expect: {state: {dirty: true}}
    - reply: Finished now.
      expect: {turn: continues}
    - shell: python -m pytest -q
      result: 1 passed
      expect: {state: {dirty: false}, status_lacks: untested}
    - reply: Really finished.
      expect: {turn: ends}

the auditor has no tool that writes:
  files: {notes.txt: "The tide turns at noon.\n"}
  steps:
    - user: audit this
    - agent: auditor
      expect:
        model_sees: [list what could break, Branch from main.]
        tools: [read]
        lacks_tools: [write, edit, shell]
    - {agent: auditor, read: notes.txt, expect: {decision: allow, model_sees: The tide turns}}
    - agent: auditor
      write: {path: verdict.txt, content: fine}
      expect: {decision: deny, files: {verdict.txt: false}}

instructions, commands and tools reach the model:
  options: {branch: trunk}
  files: {services/api/users.txt: "list users\n"}
  steps:
    - user: /owners billing
      expect: {model_called: false, user_sees: billing belongs to the platform team.}
    - user: /ship search today
      expect:
        model_sees: [Branch from trunk., "The whole request was: search today"]
        model_lacks: Every endpoint carries
    - read: services/api/users.txt
      expect: {model_sees: Every endpoint carries}
    - mcp: team.licences
      input: {path: services}
      expect: {model_sees: There is no licence.}
    - mcp: docs.query
      input: {sql: DROP TABLE users}
      expect: {decision: ask, ran: false}
    - {mcp: docs.query, input: {sql: SELECT 1}, result: one row, expect: {model_sees: one row}}
    - {mcp: docs.query, input: {sql: SELECT 1}, result: two rows, expect: {model_sees: two rows}}
