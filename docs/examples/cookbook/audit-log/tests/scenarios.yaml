each call is one line of JSON:
  files: {a.txt: x}
  steps:
    - read: a.txt
    - shell: echo "two"
      expect:
        files:
          agent-audit.jsonl:
            - {matches: '\A\{"session": "[^"]+", "tool": "read", .*a\.txt.*\}\}\n.*\}\}\n\Z'}
            - '"command": "echo \"two\""'
