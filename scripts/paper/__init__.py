"""Reruns the paper's experiments. scripts/reproduce is the entry, and docs/paper.md the manual."""
