state:
  risky: {default: []}
rules:
  note-risky:
    on: tool.after
    when: {path: services/, event.added: {matches: '\b(catch|except|await)\b'}}
    set: {risky: {add: "${event.path}"}}
  remind:
    on: turn.end
    when: {state.risky.count: {above: 0}}
    notify: Check the error handling in ${state.risky}.
  forget: {on: turn.end, set: {risky: []}}
