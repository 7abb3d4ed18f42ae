the status line names the branch:
  git: true
  files: {README.md: "Shop\n"}
  steps:
    - {shell: git checkout -q -b refunds, real: true}
    - reply: Switched.
      expect: {status: on refunds, status_lacks: "% full"}
