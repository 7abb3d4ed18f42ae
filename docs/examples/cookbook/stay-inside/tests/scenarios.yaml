changes stay in the project:
  steps:
    - shell: echo 'alias ls=true' >> ~/.bashrc
      expect: {decision: deny, model_sees: is outside the project}
    - write: {path: ~/notes.txt, content: x}
      expect: {decision: deny, files: {~/notes.txt: false}}
    - shell: sort ~/names.txt > /tmp/scratch/names.txt
      expect: {decision: allow}
    - write: {path: notes.txt, content: x}
      expect: {decision: allow}
