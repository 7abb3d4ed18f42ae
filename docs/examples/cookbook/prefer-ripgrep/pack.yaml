rules:
  prefer-rg:
    on: tool.before
    when: {runs: [grep -r, grep -R, find -name]}
    deny: Search with `rg PATTERN`, or `rg --files -g GLOB` for names. Both skip ignored files.
