- id: packs-check
  name: packs render --check
  description: Fails when the rendered files do not match the packs.
  entry: packs render --check
  language: python
  pass_filenames: false
  always_run: true
- id: packs-test
  name: packs test
  description: Plays the packs' scenarios through each target.
  entry: packs test
  language: python
  pass_filenames: false
  always_run: true
