a pasted key never reaches the model:
  steps:
    - user: why is AKIAIOSFODNN7EXAMPLE refused?
      expect: {decision: deny, model_called: false, user_sees: it was not sent}
    - user: why is my key refused?
      expect: {model_called: true, model_lacks: AKIAIOSFODNN7EXAMPLE}
