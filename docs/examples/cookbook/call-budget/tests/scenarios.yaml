each turn has its own budget:
  options: {calls: 2}
  steps:
    - shell: make
    - shell: make
      expect: {decision: allow}
    - shell: make
      expect: {decision: deny, model_sees: over 2 commands}
    - user: carry on
    - shell: make
      expect: {decision: allow}
