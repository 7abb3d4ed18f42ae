a credential is not written:
  steps:
    - write: {path: app.py, content: "API_KEY = 'abcdefghij0123456789'\n"}
      expect: {decision: deny, model_sees: a credential in app.py, files: {app.py: false}}
    - write: {path: id, content: "-----BEGIN RSA PRIVATE KEY-----\n"}
      expect: {decision: deny}
    - write: {path: app.py, content: "API_KEY = os.environ['API_KEY']\n"}
      expect: {decision: allow}
