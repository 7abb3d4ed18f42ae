skills:
  ui-style:
    description: How this team writes components.
    text: Take colours and spacing from the theme.
state:
  loaded: {default: false}
rules:
  skill-used:
    on: tool.after
    when: {tool: skill, event.input.name: ui-style}
    set: {loaded: true}
  skill-typed: {on: prompt, when: {event.name: ui-style}, set: {loaded: true}}
  skill-forgotten: {on: compact, set: {loaded: false}}
  skill-first:
    on: tool.before
    when:
      tool: [write, edit]
      path: web/components/
      state.loaded: false
      not: {env.SKIP_UI_STYLE: "1"}
    deny: Load the ui-style skill, then make this change again.
