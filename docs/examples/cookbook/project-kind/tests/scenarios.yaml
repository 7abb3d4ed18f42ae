the project's files choose the instructions:
  files: {uv.lock: "version = 1\n"}
  steps:
    - user: hello
      expect: {model_sees: Run Python through, model_lacks: [scripts with pnpm, cargo clippy]}
