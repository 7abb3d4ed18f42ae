the command ends with a complete plan:
  files: {plans/old.md: "## Risks\n"}
  steps:
    - user: /write-plan refunds
    - reply: Here is my plan.
      expect: {turn: continues, model_sees: must be a new file}
    - write: {path: plans/refunds.md, content: "## Steps\n"}
    - reply: Written.
      expect: {turn: continues}
    - edit: {path: plans/refunds.md, old: "## Steps", new: "## Risks\nNone.\n## Steps"}
    - reply: Written.
      expect: {turn: ends}
