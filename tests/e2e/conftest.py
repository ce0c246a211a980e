import json
import os
import subprocess
from pathlib import Path

import pytest
from judges.tiny_gpt2 import write_tiny_gpt2
from workloads import Logits

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WIREMUL_BUILD", REPOSITORY / "build")).resolve()


class Program:
    """Runs a command line. Keywords go to subprocess, and arguments may be paths or numbers."""

    def __init__(self, path):
        self.path = path

    def command(self, *arguments):
        return [self.path, *(word if isinstance(word, bytes) else str(word) for word in arguments)]

    def run(self, *arguments, status=0, **options):
        """Asserts the exit status, unless it is None. Output must be UTF-8, and keeps its line ends."""
        done = subprocess.run(self.command(*arguments), capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def refusal(self, *arguments, **options):
        """The message for bad usage or input."""
        done = self.run(*arguments, status=2, **options)
        assert done.stdout == ""
        return done.stderr

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command(*arguments), **(pipes | options))


@pytest.fixture(scope="session")
def wiremul():
    return Program(BUILD / "wiremul")


@pytest.fixture(scope="session")
def reference():
    """The same command line on the host reference."""
    return Program(BUILD / "tests/tools/wiremul-reference")


@pytest.fixture(scope="session")
def examples():
    return REPOSITORY / "examples"


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory):
    """A Hugging Face folder with a context of 128. Copy it before changing it."""
    return write_tiny_gpt2(tmp_path_factory.mktemp("tiny_gpt2"))


@pytest.fixture(scope="session")
def logits(wiremul, reference, tmp_path_factory):
    return Logits(wiremul, reference, tmp_path_factory.mktemp("logits"))
