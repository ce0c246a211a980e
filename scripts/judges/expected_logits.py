"""What transformers predicts, in float32.

python -m judges.expected_logits FOLDER TEXT_FILE OUT.npy [--max-tokens N]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer


def expected_logits(
    folder: Path, text: str, *, max_tokens: int | None = None, average_experts: bool = False
) -> NDArray[np.float32]:
    """[tokens, vocabulary], where row t is the prediction after token t."""
    tokenizer = AutoTokenizer.from_pretrained(folder)  # type: ignore[no-untyped-call]
    tokens = tokenizer(text, return_tensors="pt").input_ids[:, :max_tokens]
    # MXFP4 experts are decoded to bfloat16, which holds them exactly, whatever type is asked for.
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    torch.nn.Module.float(model)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if average_experts and ".experts." in name:
                parameter[:] = parameter.mean(dim=0)
        return np.asarray(model(tokens).logits[0].numpy())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--max-tokens", type=int)
    arguments = parser.parse_args()
    content = arguments.text.read_bytes().decode()
    np.save(arguments.out, expected_logits(arguments.folder, content, max_tokens=arguments.max_tokens))
