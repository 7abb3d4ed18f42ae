state:
  teaching: {default: true}
instructions:
  teach:
    when: {state.teaching: true}
    text: After each change, say in two sentences why you chose it over the next best way.
    style: true
    agents: false
commands:
  just-do-it: {description: Stop explaining, set: {teaching: false}, notify: No more lessons.}
