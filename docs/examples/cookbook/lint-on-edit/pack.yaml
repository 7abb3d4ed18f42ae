tools:
  ruff: {command: [ruff, check, --output-format=concise, "${event.path}"]}
rules:
  lint:
    on: tool.after
    when: {tool: [write, edit], path: "*.py", exists: "${event.path}", tools.ruff.ok: false}
    context: "Fix these now:\n${tools.ruff.output}"
