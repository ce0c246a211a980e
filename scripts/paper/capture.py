"""Reads the files of wiremul's --pcap."""

import struct
from collections import Counter
from pathlib import Path

FILE_HEADER_BYTES = 24
RECORD_HEADER = struct.Struct("=8xI4x")  # Of its four fields, the captured length.
VLAN_TAG = struct.Struct("!14xH")


def frames_by_vlan(capture: Path) -> Counter[int]:
    content = capture.read_bytes()
    vlans: Counter[int] = Counter()
    offset = FILE_HEADER_BYTES
    while offset < len(content):
        (length,) = RECORD_HEADER.unpack_from(content, offset)
        (tag,) = VLAN_TAG.unpack_from(content, offset + RECORD_HEADER.size)
        vlans[tag & 0xFFF] += 1
        offset += RECORD_HEADER.size + length
    return vlans
