"""Makes a veth pair, times a raw socket on it, and prints JSON. Run it in a new network namespace."""

import json
import socket
import subprocess
import time

NEAR, FAR = "wiremul-near", "wiremul-far"
# As the count encoding sends it: to a counter's address, tagged, with the EtherType for local experiments.
FRAME = bytes.fromhex("02776d000000 02776f000000 8100 0f3c 88b5").ljust(60, b"\0")
MOST_FRAMES = 2_000_000
MOST_SECONDS = 1
FRAMES_BETWEEN_CLOCKS = 1000


def ip(line: str) -> bytes:
    return subprocess.run(["ip", *line.split()], stdout=subprocess.PIPE, check=True).stdout


def main() -> None:
    ip(f"link add {NEAR} type veth peer name {FAR}")
    for end in (NEAR, FAR):
        # With an IPv6 address the kernel would send frames of its own. A kernel without IPv6 refuses this.
        subprocess.run(["ip", "link", "set", end, "addrgenmode", "none"], stderr=subprocess.DEVNULL)
        ip(f"link set {end} up")
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as raw:
        raw.bind((NEAR, 0))
        sent, seconds, start = 0, 0.0, time.perf_counter()
        while sent < MOST_FRAMES and seconds < MOST_SECONDS:
            for _ in range(FRAMES_BETWEEN_CLOCKS):
                raw.send(FRAME)
            sent += FRAMES_BETWEEN_CLOCKS
            seconds = time.perf_counter() - start
    arrived = json.loads(ip(f"-json -statistics link show {FAR}"))[0]["stats64"]["rx"]["packets"]
    print(json.dumps({"sent": sent, "arrived": arrived, "seconds": seconds}))


if __name__ == "__main__":
    main()
