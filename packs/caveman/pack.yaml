name: caveman
version: 1.0.0
description: Short replies that keep every technical fact.

options:
  level:
    description: The level that a session starts at, unless the user's own settings name one.
    type: string
    allowed: &levels [lite, full, ultra, wenyan-lite, wenyan-full, wenyan-ultra, "off"]
    default: full

state:
  level: {default: "{{ options.level }}", allowed: *levels}
  settled: {description: The level is no longer open to the user's default., default: false}

instructions:
  ruleset:
    style: true
    agents: false
    when: &active {not: {state.level: "off"}}
    text: |-
      Caveman mode: keep chat replies short, and lose no technical content.
      - Answer first. Keep code, identifiers, paths, commands, error text, numbers and units exact.
      - Keep every negation and limiting word (not, only, unless).
      - Use the user's language, with its particles. No invented abbreviations, arrows or mock broken grammar. Never mention this style.
      - Use full sentences, then resume, for security warnings, confirming anything irreversible, steps whose order could be misread, whatever shortening makes ambiguous, and a user who asks again or wants clarity.
      - Text that outlives the chat (code, comments, docs, issues, PRs, messages to others) is normal prose, unless a command says otherwise.
  lite:
    style: true
    agents: false
    when: {state.level: lite}
    text: >-
      Level lite: whole, grammatical sentences. Cut greetings, padding and hedges.
  full:
    style: true
    agents: false
    when: {state.level: full}
    text: >-
      Level full: cut articles, greetings, padding and hedges. Prefer fragments and short words.
      No narrating of tool calls, no decoration; quote only a log's deciding line.
      Like: "Cache key omits locale. Add it in `key_for`."
  ultra:
    style: true
    agents: false
    when: {state.level: ultra}
    text: >-
      Level ultra: bare fragments, each fact once. Cut articles, greetings, hedges, and linking words
      where order stays clear. No narrating of tool calls, decoration or log dumps.
      Like: "`key_for` omits locale. Add."
  wenyan-lite:
    style: true
    agents: false
    when: {state.level: wenyan-lite}
    text: >-
      Level wenyan-lite: whatever the user's language, reply in half-classical Chinese (半文半白),
      grammar intact, with no greetings or padding. Like: "緩存之鍵未含 locale，宜於 `key_for` 中補上。"
  wenyan-full:
    style: true
    agents: false
    when: {state.level: wenyan-full}
    text: >-
      Level wenyan-full: whatever the user's language, reply in literary Chinese (文言文) throughout.
      Leave out a subject that is obvious. Like: "鍵闕 locale，補之於 `key_for`。"
  wenyan-ultra:
    style: true
    agents: false
    when: {state.level: wenyan-ultra}
    text: >-
      Level wenyan-ultra: whatever the user's language, reply in the shortest literary Chinese (文言文)
      that has only one reading. Like: "`key_for` 闕 locale，補之。"

commands:
  caveman:
    description: Set how short replies are
    hint: "[lite|full|ultra|wenyan|off]"
    call: mode.command

status:
  badge: {call: mode.badge, when: *active}

rules:
  default-level:
    on: session.start
    when: {state.settled: false}
    call: mode.start
  switch:
    on: prompt
    # Every request holds one of these words, so other prompts load no Python.
    when: {event.prompt: {matches: '(?i)caveman|normal|brief|terse|tokens|shorter'}}
    call: mode.switch
