"""Runs the rules. Standard library only, Python 3.9: a render copies this into projects.

A host may start one process per event, so modules here import nothing slow at the top (typing,
pathlib, dataclasses, subprocess) and compile no regular expression until it is needed.
"""
