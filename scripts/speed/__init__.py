"""Measures speed. scripts/benchmark is the entry, and docs/performance.md the manual."""
