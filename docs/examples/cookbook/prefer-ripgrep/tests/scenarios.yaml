tree searches use rg:
  steps:
    - shell: grep -rn TODO .
      expect: {decision: deny, model_sees: Search with `rg PATTERN`}
    - shell: find src -name '*.py'
      expect: {decision: deny}
    - shell: git log --oneline | grep fix
      expect: {decision: allow}
