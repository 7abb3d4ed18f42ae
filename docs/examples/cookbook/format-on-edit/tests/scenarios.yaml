edited files are formatted:
  files:
    node_modules/.bin/prettier: |
      #!/bin/sh
      shift; for file; do echo formatted > "$file"; done
  steps:
    - write: {path: my cart.ts, content: messy}
      expect: {files: {my cart.ts: formatted}}
    - write: {path: notes.txt, content: messy}
      expect: {files: {notes.txt: messy}}
    - shell: rm old.ts
      expect: {files: {old.ts: false}}
