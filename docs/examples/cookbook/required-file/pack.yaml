state:
  planning: {default: false}
  plan: {default: ""}
commands:
  write-plan:
    description: Write a plan to plans/
    text: "Write a plan for this to a new file in plans/: $ARGUMENTS"
    set: {planning: true, plan: ""}
tools:
  risks: {command: [grep, -q, "^## Risks", "${state.plan}"]}
rules:
  written: {on: tool.after, when: {tool: write, path: plans/*.md}, set: {plan: "${event.path}"}}
  complete:
    on: turn.end
    when: {state.planning: true, not: {state.plan: ""}, tools.risks.ok: true}
    set: {planning: false}
  incomplete:
    on: turn.end
    when: {state.planning: true}
    continue: The plan must be a new file in plans/, with a "## Risks" section.
