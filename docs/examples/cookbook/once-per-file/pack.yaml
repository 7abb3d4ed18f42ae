rules:
  unsafe-load:
    on: tool.after
    when: {path: "*.py", event.added: {matches: '\b(pickle\.loads?|yaml\.load|eval)\('}}
    context: ${event.path} can now run code from its input. Use JSON or yaml.safe_load.
    limit: {times: 1, per: [session, event.path]}
