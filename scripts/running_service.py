"""Starts `wiremul serve` and talks to it, for the soak and the tests."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import Any, Self

import psutil


def wait_for(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(0.02)


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def events(self) -> list[str]:
        return [event.removeprefix("data: ") for event in self.body.decode().split("\n\n") if event]


def read_reply(connection: HTTPConnection) -> Reply:
    try:
        with connection.getresponse() as response:
            return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


class RunningService:
    """On a free loopback port, unless the arguments say otherwise."""

    def __init__(
        self, program: Path, arguments: Sequence[object], environment: Mapping[str, str] | None = None
    ) -> None:
        self._log = tempfile.NamedTemporaryFile()
        command = [str(program), "serve", "--listen", "127.0.0.1:0", *map(str, arguments)]
        self.process = subprocess.Popen(command, stderr=self._log, env=environment)
        address = re.compile(r"serving .* on (http://\[?([^\]]+)\]?:(\d+))\n")
        try:
            wait_for(lambda: address.search(self.log()) or self.process.poll() is not None)
            found = address.search(self.log())
            if not found:
                raise RuntimeError(f"the service did not start: {self.log()}")
        except BaseException:
            self.stop()
            raise
        self.url, self.host, self.port = found[1], found[2], int(found[3])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._log.close()

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def log(self) -> str:
        return Path(self._log.name).read_text(errors="replace")

    def processes(self) -> list[psutil.Process]:
        controller = psutil.Process(self.process.pid)
        return [controller, *controller.children()]

    def cpu_seconds(self) -> float:
        return float(sum(sum(process.cpu_times()[:2]) for process in self.processes()))

    def send(self, path: str, body: Any = None, headers: Mapping[str, str] | None = None) -> HTTPConnection:
        """A POST if there is a body. A dictionary goes as JSON."""
        connection = HTTPConnection(self.host, self.port, timeout=120)
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, headers or {})
        return connection

    def ask(self, path: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Reply:
        return read_reply(self.send(path, body, headers))

    def metric(self, name: str) -> float:
        """The name includes any labels. A series that has yet to appear is zero."""
        lines = self.ask("/metrics").body.decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name + " "))
