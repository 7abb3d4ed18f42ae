options:
  branches: {type: list, default: [main, master]}
tools:
  branch: {command: [git, branch, --show-current]}
rules:
  no-commit-here:
    on: tool.before
    when: {runs: git commit, tools.branch.output: "{{ options.branches }}"}
    deny: You are on ${tools.branch.output}. Switch to a new branch first, in a call of its own.
