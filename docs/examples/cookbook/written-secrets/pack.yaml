rules:
  no-literal-secrets:
    on: tool.before
    when:
      event.added:
        - {matches: '-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----'}
        - {matches: '(?i)(api_?key|password|token)["'']? ?[:=] ?["''][\w/+-]{20}'}
    deny: That puts a credential in ${event.path}. Read it from the environment.
