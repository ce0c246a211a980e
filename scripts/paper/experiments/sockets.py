"""A kernel socket on a veth against DPDK on net_null. The links differ, and neither is a NIC."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache

from measuring.program import require
from measuring.units import amount, three_digits

from paper import raw_sender
from paper.lab import Lab
from paper.trial import Measured, NotRun, Trial


def in_new_namespace() -> list[str]:
    """The words to put before a command. Raises NotRun if it could not make a veth there."""
    for tool in ("unshare", "ip"):
        if not shutil.which(tool):
            raise NotRun(f"there is no {tool} on PATH, to make a veth in a network namespace")
    prefix = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    tried = subprocess.run([*prefix, "ip", "link", "add", "type", "veth"], capture_output=True, text=True)
    if tried.returncode != 0:
        raise NotRun(f"a veth in a network namespace needs root ({' '.join(tried.stderr.split())})")
    return prefix


def raw_socket() -> Measured:
    # Isolated, so that no module beside the sender can stand in for one of Python's.
    command = [*in_new_namespace(), sys.executable, "-I", raw_sender.__file__]
    done = subprocess.run(command, capture_output=True, text=True)
    require(done.returncode == 0, "the raw sender failed: " + done.stderr.strip().rpartition("\n")[2])
    figures = json.loads(done.stdout)
    sent, arrived = figures["sent"], figures["arrived"]
    require(arrived == sent, f"{sent:,} frames were sent on the veth, and {arrived:,} arrived")
    rate = sent / figures["seconds"]
    return Measured(amount(rate, "pps"), "The far end counted every frame", figures | {"mpps": rate / 1e6})


def tx_worker(lab: Lab) -> Measured:
    mpps = lab.wiremul.run("bench", "--stage", "tx", "--seconds", 1).result["mpps"]
    return Measured(amount(mpps * 1e6, "pps"), "Nothing: `net_null` discards", {"mpps": mpps})


def trials(lab: Lab) -> Iterator[Trial]:
    kernel, dpdk = cache(raw_socket), cache(lambda: tx_worker(lab))

    def compare() -> Measured:
        slow = kernel().figures["mpps"]
        ratio = dpdk().figures["mpps"] / slow
        return Measured(f"{three_digits(ratio)} times, on different links", "As above", {"ratio": ratio})

    yield Trial("A raw socket from Python, on a veth", "650 kpps, on its NIC", kernel)
    yield Trial(
        "One DPDK TX worker, on `net_null`",
        "14.2 Mpps on its NIC; its logs reach 11.2",
        dpdk,
        home="[performance](performance.md#targets)",
    )
    yield Trial("DPDK against the socket", "20.6 times, on one link", compare)
