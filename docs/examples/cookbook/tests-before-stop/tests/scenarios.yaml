only a pass after the last change counts:
  steps:
    - write: {path: README.md, content: Shop}
    - reply: Done.
      expect: {turn: ends}
    - user: add a cart
    - write: {path: cart.py, content: "items = []\n"}
    - {shell: pytest, result: {output: 1 failed, exit: 1}}
    - shell: pytest | tail -1
      expect: {model_sees: Run it alone}
    - reply: Done.
      expect: {turn: continues, model_sees: have not passed}
    - shell: pytest
    - reply: Done.
      expect: {turn: ends}
