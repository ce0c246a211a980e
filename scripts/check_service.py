"""Tries the installed service under a real systemd. scripts/check-install runs it, in a container.

usage: check_service.py HF_HOME

The example configuration serves GPT-2. All later steps use a tiny model, so that requests are quick.
"""

import http.client
import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

CONTROLLER = "wiremul-controller.service"
CONFIG = Path("/etc/wiremul/wiremul.toml")
TINY_MODEL = "/srv/tiny"
NET_ADMIN_AND_RAW = 0x3000


def run(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def show(unit: str, name: str) -> str:
    return run("systemctl", "show", "--value", "--property", name, unit)


def group() -> dict[str, int]:
    """The running units and their processes."""
    lines = run("systemctl", "list-units", "--plain", "--no-legend", "--state=running", "wiremul-*.service")
    return {line.split()[0]: int(show(line.split()[0], "MainPID")) for line in lines.splitlines()}


def wait_for(condition: Callable[[], bool], seconds: float, what: str) -> float:
    start = time.monotonic()
    while not condition():
        assert time.monotonic() - start < seconds, f"{what} took over {seconds} s"
        time.sleep(0.05)
    return time.monotonic() - start


def complete(after_first: Callable[[], None] = lambda: None) -> tuple[str, str]:
    """Streams a completion. Gives its text, and what went wrong, if anything."""
    body = json.dumps({"prompt": "one", "max_tokens": 40, "temperature": 0, "stream": True}).encode()
    request = urllib.request.Request(
        "http://127.0.0.1:8000/v1/completions", body, {"Content-Type": "application/json"}
    )
    text = ""
    try:
        with urllib.request.urlopen(request, timeout=120) as reply:
            for line in filter(bytes.strip, reply):
                data = line.removeprefix(b"data:").strip()
                if data == b"[DONE]":
                    return text, ""
                event = json.loads(data)
                if "error" in event:
                    return text, event["error"]["message"]
                if not text:
                    after_first()
                text += event["choices"][0]["text"]
    except (OSError, http.client.HTTPException) as error:
        return text, f"no reply: {error}"
    return text, "the connection closed before [DONE]"


def is_healthy() -> bool:
    try:
        with urllib.request.urlopen("http://127.0.0.1:8000/healthz", timeout=1):
            return True
    except (OSError, http.client.HTTPException):
        return False


def has_restarted(before: dict[str, int]) -> bool:
    return int(show(CONTROLLER, "MainPID")) not in (0, before[CONTROLLER]) and is_healthy()


def restart_with(lanes: int, extra: str = "", status: int = 0) -> None:
    CONFIG.write_text(f'[model]\nname = "{TINY_MODEL}"\n[pipeline]\nlanes = {lanes}\n{extra}')
    assert subprocess.run(["systemctl", "restart", "wiremul.target"], check=False).returncode == status


def check_instances() -> None:
    for lanes in (2, 1):
        restart_with(lanes)
        workers = [
            f"wiremul-{role}@{lane}.service" for role in ("planner", "tx", "rx") for lane in range(lanes)
        ]
        assert set(group()) == {CONTROLLER, "wiremul-switch@0.service", *workers}, group()
        print(f"lanes = {lanes}: {len(group())} units")


def check_privileges() -> None:
    for unit, pid in group().items():
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        assert status["Uid"].split()[0] == run("id", "-u", "wiremul"), unit
        assert int(status["CapEff"], 16) == (0 if "switch" in unit else NET_ADMIN_AND_RAW), unit


def check_idle() -> None:
    def seconds_used() -> float:
        stats = [Path(f"/proc/{pid}/stat").read_text().split() for pid in group().values()]
        return sum(int(fields[13]) + int(fields[14]) for fields in stats) / os.sysconf("SC_CLK_TCK")

    before = seconds_used()
    time.sleep(10)
    share = (seconds_used() - before) / 10
    print(f"idle: {share:.1%} of a core")
    assert share < 0.02


def check_death(unit: str, number: signal.Signals, seconds: float, answer: str) -> None:
    before = group()
    killed_at = []

    def kill() -> None:
        os.kill(before[unit], number)
        killed_at.append(time.monotonic())

    text, failure = complete(kill)
    assert answer.startswith(text) and (failure or text == answer), text
    wait_for(lambda: has_restarted(before), seconds, "the restart")
    back = time.monotonic() - killed_at[0]
    print(f"{number.name} to {unit}: back in {back:.1f} s; the request got: {failure or text}")
    assert back < seconds
    after = group()
    assert after.keys() == before.keys() and not set(after.values()) & set(before.values()), after


def check_bad_configuration() -> None:
    restart_with(1, "lane = 2\n", status=1)
    time.sleep(3)
    assert show(CONTROLLER, "ActiveState") == "failed"
    assert "wiremul.toml:5" in run("journalctl", "--unit", CONTROLLER, "--lines=10")
    restart_with(1)
    assert is_healthy()


def check_stop() -> None:
    run("systemctl", "stop", "wiremul.target")
    wait_for(lambda: not group() and not Path("/run/wiremul-setup").exists(), 20, "stopping")
    assert show(CONTROLLER, "Result") == "success"
    assert not run("systemctl", "list-units", "--failed", "--plain", "--no-legend", "wiremul*")


def main(models: str) -> None:
    subprocess.run(["systemctl", "is-system-running", "--wait", "--quiet"], check=False)
    assert not group(), "installing must not start the service"
    drop_in = Path(f"/run/systemd/system/{CONTROLLER}.d/check.conf")
    drop_in.parent.mkdir(parents=True)
    drop_in.write_text(f"[Service]\nEnvironment=HF_HOME={models} HF_HUB_OFFLINE=1\nWatchdogSec=10s\n")
    run("systemctl", "daemon-reload")
    run("systemctl", "start", "wiremul.target")
    assert is_healthy(), "the example configuration must work"
    check_instances()
    restart_with(1, "max_mpps = 2\n")  # So that a request is still under way when a process is killed.
    check_privileges()
    answer, failure = complete()
    assert answer and not failure, failure
    check_idle()
    for unit in group():
        check_death(unit, signal.SIGKILL, 10, answer)
    check_death("wiremul-tx@0.service", signal.SIGSTOP, 10, answer)
    check_death(CONTROLLER, signal.SIGSTOP, 30, answer)
    assert complete() == (answer, "")
    check_bad_configuration()
    check_stop()


if __name__ == "__main__":
    example = CONFIG.read_text()
    try:
        main(sys.argv[1])
    except BaseException:
        subprocess.run(["journalctl", "--boot", "--no-pager", "--lines=60"], check=False)
        raise
    finally:
        CONFIG.write_text(example)
