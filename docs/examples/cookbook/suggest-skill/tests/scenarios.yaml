the skill is suggested when the subject comes up:
  steps:
    - user: fix the footer
      expect: {model_lacks: Load the migrations skill}
    - user: we need a new column for VAT
      expect: {model_sees: Load the migrations skill}
    - user: show me the schema
      expect: {model_sees: {text: Load the migrations skill, times: 1}}
