rules:
  debug-print:
    on: tool.after
    when:
      path: ["*.js", "*.jsx", "*.ts", "*.tsx", "!*.test.*"]
      event.added: {matches: '\bconsole\.log\(|\bdebugger\b'}
    context: You left debugging code in ${event.path}. Take it out before you finish.
