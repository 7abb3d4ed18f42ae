rules:
  stay-inside:
    on: tool.before
    when:
      tool: [write, edit]
      path: {outside: [., /tmp/scratch]}
    deny: That is outside the project. Put throw-away files in /tmp/scratch.
