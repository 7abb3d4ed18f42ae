state:
  untested: {default: false}
rules:
  edited:
    on: tool.after
    when: {tool: [write, edit], not: {path: "*.md"}}
    set: {untested: true}
  tested:
    on: tool.after
    when: {runs: [pytest, npm test, cargo test], ok: true}
    set: {untested: false}
  test-first:
    on: turn.end
    when: {state.untested: true}
    continue: The tests have not passed since your last change. Run them.
