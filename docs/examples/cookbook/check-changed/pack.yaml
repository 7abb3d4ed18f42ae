state:
  changed: {default: []}
tools:
  mypy: {command: [.venv/bin/mypy, "${state.changed}"], timeout: 300}
rules:
  changed:
    on: tool.after
    when: {tool: [write, edit], path: "*.py", exists: "${event.path}"}
    set: {changed: {add: "${event.path}"}}
  deleted:
    on: tool.after
    when: {tool: edit, path: "*.py", not: {exists: "${event.path}"}}
    set: {changed: {remove: "${event.path}"}}
  broken:
    on: turn.end
    when: {state.changed.count: {above: 0}, tools.mypy.ok: false}
    continue: "The files that you changed have type errors:\n${tools.mypy.output}"
  sound:
    on: turn.end
    when: {state.changed.count: {above: 0}, tools.mypy.ok: true}
    set: {changed: []}
