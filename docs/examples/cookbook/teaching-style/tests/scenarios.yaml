the style outlasts compaction, and can be switched off:
  steps:
    - user: hello
      expect: {model_sees: the next best way}
    - compact: true
    - user: go on
      expect: {model_sees: the next best way}
    - user: /just-do-it
      expect: {model_called: false}
    - compact: true
    - user: go on
      expect: {model_lacks: the next best way}
