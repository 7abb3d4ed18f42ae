a server's deletions are asked about:
  packs: {tracker: {path: tests/tracker}}
  steps:
    - mcp: tracker.delete_issue
      input: {id: 7}
      expect: {decision: ask, ran: false}
    - mcp: tracker.get_issue
      input: {id: 7}
      expect: {decision: allow}
