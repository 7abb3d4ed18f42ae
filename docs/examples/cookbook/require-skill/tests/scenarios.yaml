components wait for the skill:
  steps:
    - write: {path: web/components/Cart.tsx, content: x}
      expect: {decision: deny, model_sees: Load the ui-style skill}
    - skill: ui-style
    - write: {path: web/components/Cart.tsx, content: x}
      expect: {decision: allow}
    - compact: true
    - user: now the menu
    - write: {path: web/components/Menu.tsx, content: x}
      expect: {decision: deny}
    - user: /ui-style
    - write: {path: web/components/Menu.tsx, content: x}
      expect: {decision: allow}

a variable lifts the rule:
  env: {SKIP_UI_STYLE: "1"}
  steps:
    - write: {path: web/components/Cart.tsx, content: x}
      expect: {decision: allow}
