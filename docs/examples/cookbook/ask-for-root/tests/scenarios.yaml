the user decides about sudo:
  steps:
    - shell: make && sudo make install
      expect: {decision: ask, ran: false}
    - shell: sudo make install
      answer: yes
      expect: {decision: ask, ran: true}
    - shell: man sudo
      expect: {decision: allow}
