"""Three narrow subagents with short reports."""
