the task comes back until it is finished:
  steps:
    - user: /until-done port the tests
    - reply: I will say ALL-DONE later. Two are ported.
      expect: {turn: continues, model_sees: "go on with: port the tests"}
    - reply: Four are ported.
    - reply: Six are ported.
    - reply: Eight are ported.
      expect: {turn: continues}
    - reply: That was the last. ALL-DONE
      expect: {turn: ends, state: {task: ""}}

the loop has a limit, and the user can end it:
  steps:
    - user: /until-done square the circle
    - reply: Try 1.
    - reply: Try 2.
    - reply: Try 3.
    - reply: Try 4.
    - reply: Try 5.
    - reply: Try 6.
    - reply: Try 7.
    - reply: Try 8.
      expect: {turn: continues}
    - reply: Try 9.
      expect: {turn: ends}
    - user: /give-up
    - user: hello
    - reply: Hello.
      expect: {turn: ends}
