an approval is good for one action:
  steps:
    - shell: gh pr merge 7
      expect: {decision: deny, model_sees: they can type /approve}
    - user: /approve
      expect: {model_called: false, user_sees: Approved.}
    - user: go ahead
    - shell: gh pr view 7
    - shell: gh pr merge 7
      expect: {decision: allow}
    - shell: gh pr merge 8
      expect: {decision: deny}
