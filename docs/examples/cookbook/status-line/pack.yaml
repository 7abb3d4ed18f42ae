tools:
  branch: {command: [git, branch, --show-current]}
status:
  branch: {when: {tools.branch.ok: true}, text: "on ${tools.branch.output}"}
  context:
    when: {event.facts.context_percent: {above: 70}}
    text: context ${event.facts.context_percent}% full
