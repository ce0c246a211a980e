"""Reruns the paper's experiments. scripts/reproduce is the entry, and docs/paper.md the manual."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
GPT2 = "openai-community/gpt2"
