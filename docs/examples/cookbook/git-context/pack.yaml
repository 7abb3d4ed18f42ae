tools:
  status: {command: [git, status, --short, --branch]}
rules:
  where-we-are:
    on: session.start
    when: {tools.status.ok: true}
    context: "The work tree at the start of this session:\n${tools.status.output}"
