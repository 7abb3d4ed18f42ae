rules:
  keep-git-hooks:
    on: tool.before
    when:
      runs: [git --no-verify, git --no-gpg-sign, git commit -n]
    deny: Let the hooks and the signing run. If they fail, fix the cause.
