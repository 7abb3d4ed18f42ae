"""One memory of past sessions for each project, shared by every agent."""
