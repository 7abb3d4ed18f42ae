rules:
  no-keys-in-prompts:
    on: prompt
    when: {event.prompt: {matches: '\b(AKIA[A-Z0-9]{16}|ghp_\w{36})\b'}}
    deny: That prompt holds an access key, so it was not sent. Remove the key.
