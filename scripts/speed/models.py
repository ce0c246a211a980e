"""The model files that the benchmark runs. Each is made once, and kept."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download
from judges.synthetic_gpt_oss import GPT_OSS_20B, write_synthetic_gpt_oss
from judges.to_gguf import write_gguf
from measuring import GPT2
from measuring.program import require


@dataclass(frozen=True)
class Models:
    folder: Path

    def float32(self) -> Path:
        wanted = ["config.json", "tokenizer.json", "model.safetensors"]
        return self._kept(
            "gpt2-F32", lambda path: write_gguf(Path(snapshot_download(GPT2, allow_patterns=wanted)), path)
        )

    def quantised(self, name: str) -> Path:
        """GPT-2 in a mixture such as Q4_K_M, or else with every matrix in one tensor type."""
        require(shutil.which("llama-quantize"), "llama-quantize is not on PATH; install llama.cpp")
        options = [] if name.endswith("_M") else ["--pure"]
        command = ["llama-quantize", *options, str(self.float32())]
        return self._kept(
            f"gpt2-{name}",
            lambda path: subprocess.run([*command, path, name], check=True, capture_output=True),
        )

    def gpt_oss(self) -> Path:
        return self._kept("gpt-oss", lambda path: write_synthetic_gpt_oss(path, GPT_OSS_20B))

    def _kept(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.folder / f"{name}.gguf"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            write(unfinished := path.with_suffix(".part"))
            unfinished.rename(path)
        return path
