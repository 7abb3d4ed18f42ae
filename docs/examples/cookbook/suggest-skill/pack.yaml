skills:
  migrations:
    description: How this team changes the database schema.
    text: Add a column in one release, and drop the old one in the next.
rules:
  suggest-migrations:
    on: prompt
    when: {event.prompt: {matches: '(?i)\b(migrat|schema|new (table|column))'}}
    context: Load the migrations skill before you answer.
    limit: {times: 1, per: session}
