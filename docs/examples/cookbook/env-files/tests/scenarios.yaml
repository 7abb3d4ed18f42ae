no tool reaches an env file:
  files: {.env: "TOKEN=hunter2\n", .env.example: "TOKEN=\n"}
  steps:
    - read: .env
      expect: {decision: deny, model_sees: .env holds secrets, model_lacks: hunter2}
    - shell: head -1 < .env
      expect: {decision: deny}
    - write: {path: api/.env.local, content: "A=1\n"}
      expect: {decision: deny, files: {api/.env.local: false}}
    - read: .env.example
      expect: {decision: allow}
