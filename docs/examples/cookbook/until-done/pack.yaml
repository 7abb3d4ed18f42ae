state:
  task: {default: ""}
commands:
  until-done:
    description: Work on a task until it is finished
    text: "$ARGUMENTS\n\nWhen nothing is left to do, end your reply with ALL-DONE."
    set: {task: "${event.args}"}
  give-up: {description: End the loop, set: {task: ""}, notify: The loop is off.}
rules:
  finished: {on: turn.end, when: {event.reply: {matches: 'ALL-DONE\W*$'}}, set: {task: ""}}
  again:
    on: turn.end
    when: {not: {state.task: ""}}
    continue: "Look at what is left, and go on with: ${state.task}"
    limit: {times: 8, per: turn}
