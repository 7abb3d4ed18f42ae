a second model reads the diff once:
  git: true
  needs: [side-call]
  files: {db.py: "query = None\n"}
  steps:
    - user: hello
      side: ["db.py: the name goes into SQL unquoted.", CLEAN]
    - reply: Hello.
      expect: {turn: ends, side_calls: 0}
    - user: look users up by name
    - read: db.py
    - edit: {path: db.py, old: None, new: SELECT + name}
    - reply: Done.
      expect: {turn: continues, side_sees: SELECT + name, model_sees: into SQL unquoted}
    - edit: {path: db.py, old: SELECT + name, new: "SELECT, [name]"}
    - reply: Fixed.
      expect: {turn: ends, side_calls: 1}
    - user: thanks
    - reply: Welcome.
      expect: {turn: ends, side_calls: 0}
