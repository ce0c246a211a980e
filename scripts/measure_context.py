"""Times GPT-2's tokens at the start, the middle and the end of its 1,024-token context.

python scripts/measure_context.py [OPTION...]   the options go to wiremul generate
"""

import json
import subprocess
import sys
from pathlib import Path

WIREMUL = Path(__file__).resolve().parents[1] / "build/wiremul"
TIMED_TOKENS = 16


def main() -> None:
    print("| Positions | Seconds a token | Frames a token |\n|---|---|---|")
    for last in (TIMED_TOKENS + 1, 512, 1024):
        prompt = " a" * (last - TIMED_TOKENS)
        command = [str(WIREMUL), "generate", "--model", "openai-community/gpt2", "--prompt", prompt, "--json"]
        command += ["--tokens", str(TIMED_TOKENS + 1), *sys.argv[1:]]
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        first = len(report["prompt_tokens"]) + 1
        positions = f"{first} to {first + len(report['tokens']) - 2}"
        print(f"| {positions} | {1 / report['tokens_per_second']:.3g} | {report['frames_per_token']:,.0f} |")


if __name__ == "__main__":
    main()
