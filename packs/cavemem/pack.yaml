name: cavemem
version: 1.0.0
description: One private memory of each project's sessions, shared by every agent.

options:
  capture:
    description: Record prompts, tool calls and replies.
    type: boolean
    default: true
  recall:
    description: Tell a new session about earlier ones.
    type: boolean
    default: true
  exclude:
    description: Gitignore patterns. Of a call that touches one, only the tool's name is kept.
    type: list
    schema: {type: string}
    default: []

files: [report.html]

state:
  recalled: {hidden: true, default: false}
  account: {hidden: true, default: ""}
  quoted: {hidden: true, default: []}  # the ids of the observations in the account
  notes: {hidden: true, default: ""}

instructions:
  account:
    description: What was asked and done in the latest sessions.
    text: ${state.account}
    agents: false
  notes:
    description: The project's MEMORY.md, where the host does not load it itself.
    text: ${state.notes}
    agents: false

rules:
  recall:
    description: Work out what a new session is told.
    enabled: "{{ options.recall }}"
    on: session.start
    when: {event.source: new}
    call: account.recall
  keep-out:
    description: Keep what memory may not record out of the log and other packs' files too.
    on: [session.start, prompt]
    call: capture.keep_out
  announce:
    description: Tell the user, once, what is recorded and how to opt out.
    enabled: "{{ options.capture }}"
    on: prompt
    call: capture.announce
  capture:
    description: Record the event.
    enabled: "{{ options.capture }}"
    on: [prompt, tool.after, agent.end, turn.end, session.end]
    call: capture.record
    background: true

tools:
  search:
    description: Search this project's past sessions and facts by keyword, or "exact text". Then call get_observations for the ids you need.
    call: tools.search
    expose: true
    params:
      query: {type: string, required: true, rest: true}
      limit: {type: integer, min: 1, max: 50}
      all_projects: &all {type: boolean}
      json: &json {type: boolean, cli: true, description: Print JSON.}
      no_semantic: {type: boolean, cli: true, description: Has no effect.}
  timeline:
    description: List a past session's observation ids in time order.
    call: tools.timeline
    expose: true
    params:
      session_id: {type: string, required: true}
      around_id: {type: integer}
      limit: {type: integer, default: 50, min: 1, max: 200}
      all_projects: *all
  get_observations:
    description: Fetch the full text of up to 50 observations.
    call: tools.get_observations
    expose: true
    params:
      ids: {type: list, items: integer, required: true}
      expand: {type: boolean}
      all_projects: *all
  list_sessions:
    description: List past sessions, newest first.
    call: tools.list_sessions
    expose: true
    params:
      limit: {type: integer, default: 20, min: 1, max: 200}
      all_projects: *all
  save:
    description: Save a lasting fact about this project for later sessions.
    call: tools.save
    expose: true
    params:
      text: {type: string, required: true, rest: true}
      json: *json

  status:
    description: Show where the store is, what it holds and when it last captured.
    call: upkeep.status
    params: {json: *json}
  doctor:
    description: Check that the store is sound and can be written.
    call: upkeep.doctor
    doctor: true
    timeout: 600
  forget:
    description: Remove observations from the store, and their sessions' text from the logs.
    call: upkeep.forget
    timeout: &long 3600
    params:
      ids: {type: list, items: integer, positional: true, description: Observations to forget.}
      id: {type: integer, description: One observation.}
      session: {type: string, description: A whole session.}
      project: {type: boolean, description: Everything about this project.}
      all_projects: *all
      json: *json
  prune:
    description: Forget old sessions. Facts stay.
    call: upkeep.prune
    timeout: *long
    params:
      days: {type: integer, default: 90, min: 0, max: 36500, description: Idle for longer than this.}
      dry_run: &dry {type: boolean, description: Change nothing.}
      all_projects: *all
      json: *json
  export:
    description: Write this project's memory as JSON Lines.
    call: upkeep.export
    timeout: *long
    params:
      file: {type: string, positional: true, description: Standard output if absent.}
      all_projects: *all
  import:
    description: Read an export, or the original cavemem's export or database.
    call: upkeep.import_
    timeout: *long
    params:
      file: {type: string, positional: true, description: ~/.cavemem/data.db if absent.}
      json: *json
  sync:
    description: Import this project's auto-memory notes as facts.
    call: upkeep.sync
    timeout: *long
    params:
      from: {type: string, allowed: [claude], default: claude}
      dir: {type: string, positional: true, description: "The notes' folder, if it is not the usual one."}
      dry_run: *dry
      json: *json
  report:
    description: Write one HTML page for browsing this project's sessions, and print its path.
    call: upkeep.report
    params:
      file: {type: string, positional: true, description: In ~/.cavemem/reports if absent.}
  reindex:
    description: Build the search index again.
    call: upkeep.reindex
    timeout: *long
