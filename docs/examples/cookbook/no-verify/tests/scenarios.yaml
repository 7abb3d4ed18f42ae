git's checks cannot be skipped:
  steps:
    - shell: git add . && git commit -nm wip
      expect: {decision: deny, model_sees: Let the hooks}
    - shell: git push origin topic --no-verify
      expect: {decision: deny}
    - shell: git commit -m "Document --no-verify"
      expect: {decision: allow}
