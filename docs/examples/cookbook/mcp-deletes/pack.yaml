rules:
  ask-before-deleting:
    on: tool.before
    when: {tool: mcp, event.method: {matches: '(?i)delete|remove|drop'}}
    ask: ${event.server} is about to run ${event.method} with ${event.input}.
