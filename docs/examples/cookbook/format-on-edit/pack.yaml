tools:
  prettier: {command: [node_modules/.bin/prettier, --write, "${event.path}"]}
rules:
  format:
    on: tool.after
    when:
      tool: [write, edit]
      path: ["*.ts", "*.tsx", "*.css"]
      exists: ${event.path}
    call: prettier
