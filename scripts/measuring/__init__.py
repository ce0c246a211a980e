"""What scripts/reproduce and scripts/benchmark share."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
GPT2 = "openai-community/gpt2"
