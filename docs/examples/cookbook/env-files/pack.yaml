rules:
  no-env-files:
    on: tool.before
    when: {path: [.env, .env.*, "!.env.example"]}
    deny: ${event.path} holds secrets. The names of the variables are in .env.example.
