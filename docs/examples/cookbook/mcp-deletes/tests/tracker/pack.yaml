mcp:
  tracker: {command: [tracker-server]}
