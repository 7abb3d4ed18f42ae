state:
  approved: {default: false}
commands:
  approve: {description: Allow one review or merge, set: {approved: true}, notify: Approved.}
rules:
  needs-approval:
    on: tool.before
    when:
      runs: &public [gh pr review, gh pr merge, gh pr comment, gh release create]
      state.approved: false
    deny: This speaks for the user in public. Show them the text; they can type /approve.
  use-approval:
    on: tool.after
    when: {runs: *public}
    set: {approved: false}
