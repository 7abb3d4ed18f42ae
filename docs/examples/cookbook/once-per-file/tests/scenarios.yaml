each file is warned about once:
  steps:
    - write: {path: a.py, content: "pickle.loads(data)\n"}
      expect: {model_sees: a.py can now run code}
    - edit: {path: a.py, old: data), new: data) or eval(text)}
      expect: {model_sees: {text: can now run code, times: 1}}
    - write: {path: b.py, content: "yaml.load(text)\n"}
      expect: {model_sees: b.py can now run code}
