"""Spec-driven work from one file, SPEC.md."""
