tools:
  append:
    command: [tee, -a, agent-audit.jsonl]
    stdin: |
      {"session": "${event.session}", "tool": "${event.tool}", "input": ${event.input}}
rules:
  audit: {on: tool.after, call: append}
