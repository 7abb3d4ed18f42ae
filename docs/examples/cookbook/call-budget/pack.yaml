options:
  calls: {type: integer, default: 100}
state:
  calls: {default: 0}
rules:
  new-turn: {on: prompt, set: {calls: 0}}
  count: {on: tool.before, when: {tool: shell}, set: {calls: {increase: 1}}}
  enough:
    on: tool.before
    when: {tool: shell, state.calls: {above: "{{ options.calls }}"}}
    deny: That is over {{ options.calls }} commands in one turn. Stop, and say where you are.
