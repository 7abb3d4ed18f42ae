rules:
  ask-for-root:
    on: tool.before
    when: {runs: [sudo, su, doas]}
    ask: This runs with administrator rights.
