"""The switch, judged by frames that scapy builds. The scenarios are those of SwitchML's own tests."""

import itertools
import re
import socket
import struct
from contextlib import ExitStack, contextmanager

import pytest
from conftest import BUILD, Program
from scapy.fields import (
    BitField,
    ByteField,
    IntField,
    LEIntField,
    LEShortField,
    LongField,
    ShortField,
    SignedByteField,
    ThreeBytesField,
)
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.l2 import ARP, Ether
from scapy.packet import Packet
from switchml_lab import IPS, MACS, SWITCH_IP, SWITCH_MAC, TAPS, own_network, switch_on_taps

BROADCAST = "ff:ff:ff:ff:ff:ff"
ALL_PROTOCOLS = 3
FIRST, MIDDLE, LAST, LAST_IMMEDIATE, ONLY, ONLY_IMMEDIATE = range(0x26, 0x2C)
QUEUES = 16
ICRC = b"\x12\x34\x56\x78"


class SwitchMl(Packet):
    fields_desc = (
        BitField("type", 1, 4),
        BitField("spare", 0, 1),
        BitField("size", 1, 3),
        ByteField("job", 0),
        LEIntField("id", 0),
        BitField("set", 0, 1),
        BitField("ignored", 0, 1),
        BitField("slot", 0, 14),
        SignedByteField("e0", 0),
        SignedByteField("e1", 0),
    )


class Bth(Packet):
    fields_desc = (
        ByteField("opcode", ONLY_IMMEDIATE),
        ByteField("options", 0x40),
        ShortField("partition", 0xFFFF),
        ByteField("reserved", 0),
        ThreeBytesField("queue", 0),
        ByteField("acknowledge", 0),
        ThreeBytesField("psn", 0),
    )


class Reth(Packet):
    fields_desc = (LongField("address", 1 << 44), IntField("rkey", 0), IntField("length", 0))


class Immediate(Packet):
    fields_desc = (LEShortField("message", 0), SignedByteField("e0", 0), SignedByteField("e1", 0))


def words(entries):
    return b"".join(struct.pack(">I", entry % 2**32) for entry in entries)


def to_switch(rank, **ip):
    return Ether(src=MACS[rank], dst=SWITCH_MAC) / IP(src=IPS[rank], dst=SWITCH_IP, **ip)


def to_worker(rank, **ip):
    return Ether(src=SWITCH_MAC, dst=MACS[rank]) / IP(src=SWITCH_IP, dst=IPS[rank], **({"id": 0} | ip))


def request(rank, entries, ports=(12345, 0xBEE0), **header):
    header = {"size": 1 if len(entries) == 64 else 3} | header
    return to_switch(rank) / UDP(sport=ports[0], dport=ports[1]) / SwitchMl(**header) / words(entries)


def reply(rank, entries, ports=(12345, 0xBEE0), **header):
    udp = UDP(sport=ports[1], dport=ports[0], chksum=0)
    return to_worker(rank) / udp / SwitchMl(size=1 if len(entries) == 64 else 3, **header) / words(entries)


def rdma_of(rank):
    """The last queue's sequence numbers are about to wrap around."""
    qpns = [0x1000 * (rank + 1) + queue for queue in range(QUEUES)]
    return {"rkey": 0xC0DE0000 + rank, "qpns": qpns, "psns": [0] * (QUEUES - 1) + [0xFFFFFF]}


def write(headers, bth, rkey, entries, length, immediate):
    frame = headers / bth
    if bth.opcode in (FIRST, ONLY, ONLY_IMMEDIATE):
        frame /= Reth(rkey=rkey, length=length or 4 * len(entries))
    if bth.opcode in (LAST_IMMEDIATE, ONLY_IMMEDIATE):
        frame /= Immediate(**immediate)
    return frame / (words(entries) + ICRC)


def rdma_request(rank, queue, psn, index, entries, opcode=ONLY_IMMEDIATE, length=0, **immediate):
    bth = Bth(opcode=opcode, queue=0x800000 + (rank << 16) + queue, psn=psn)
    return write(to_switch(rank) / UDP(sport=12345, dport=4791), bth, index, entries, length, immediate)


def rdma_reply(rank, queue, psn, entries, opcode=ONLY_IMMEDIATE, length=0, **immediate):
    headers = to_worker(rank, tos=2, id=1, flags="DF") / UDP(sport=0x8000 + rank, dport=4791, chksum=0)
    bth = Bth(opcode=opcode, queue=rdma_of(rank)["qpns"][queue], psn=psn)
    return write(headers, bth, rdma_of(rank)["rkey"], entries, length, immediate)


def padded(frame):
    return bytes(frame).ljust(60, b"\0")


class Cables:
    def __init__(self, workers, sockets):
        self.workers, self.sockets = workers, sockets
        self.unused = itertools.count()  # Slots and queues are independent, so each test takes its own.

    def send(self, port, frame, answers=()):
        """`answers` maps ports to the one frame that each must get. All others must get none."""
        self.sockets[port].send(bytes(frame))
        # A port's frames are served in order, so once the second ping is answered nothing else is coming.
        got = {other: [] for other in range(len(TAPS))}
        ping = to_switch(port) / ICMP(id=0xFE, seq=0xFE)
        pong = padded(to_worker(port) / ICMP(type=0, id=0xFE, seq=0xFE))
        for _ in range(2):
            self.sockets[port].send(bytes(ping))
            self.sockets[port].settimeout(20)
            got[port] += iter(lambda: self.sockets[port].recv(2048), pong)
        for other, cable in enumerate(self.sockets):
            cable.settimeout(0)
            with pytest.raises(BlockingIOError):
                while True:
                    got[other].append(cable.recv(2048))
        answers = dict(answers)
        assert got == {other: [padded(answers[other])] if other in answers else [] for other in got}


@contextmanager
def cabled_switch(folder, workers):
    with ExitStack() as stack:
        with own_network():
            stack.enter_context(switch_on_taps(folder, workers, rdma_of))
            sockets = [stack.enter_context(socket.socket(socket.AF_PACKET, socket.SOCK_RAW)) for _ in TAPS]
            for cable, tap in zip(sockets, TAPS, strict=True):
                cable.bind((tap, ALL_PROTOCOLS))
        yield Cables(workers, sockets)


@pytest.fixture(scope="module")
def switches(tmp_path_factory):
    """By their number of workers."""
    with ExitStack() as stack:
        yield {n: stack.enter_context(cabled_switch(tmp_path_factory.mktemp("switch"), n)) for n in (1, 2, 3)}


# A step is who sends (* for each in turn), the set, ' for entries three times as large, @ and another port
# to send on, and > who is answered. Steps of a worker that is not there are left out.
SCENARIOS = {
    "BasicReduction": "*0>all",
    "OtherSetReduction": "*1>all",
    "RetransmitAfterReduction": "*0>all B0>B B0>B B0>B A0>A A0>A C0@0>C",
    "BothSetsReduction": "*0>all *1'>all",
    "SlotReuse": "*0>all *1>all *0'>all *1'>all",
    "IgnoreRetransmissions": "A1 A1 *1>all",
    "RetransmitFromPreviousSet": "*1>all B0' A1>A A1>A A1>A",
    "RetransmitFromPreviousSetWithSameEntries": "*1>all B0 A1>A A1>A A1>A",
    "SlotReuseAndRetransmit": "*0>all *1>all *0'>all B1' A0'>A C0'>C",
}


def play(cables, scenario, make_request, make_reply):
    ranks = range(cables.workers)
    for step in scenario.split():
        who, which, tripled, port, answered = re.fullmatch(r"(.)(\d)('?)(?:@(\d))?(?:>(\w+))?", step).groups()
        entries = [(3 if tripled else 1) * index for index in range(64)]
        sums = [cables.workers * entry for entry in entries]
        for rank in [rank for rank in ranks if who in ("*", "ABC"[rank])]:
            way_in = int(port) if port else rank
            receivers = {}
            if answered == "all" and rank == ranks[-1]:
                receivers = {other: other for other in ranks}
            elif answered == "ABC"[rank]:
                receivers = {way_in: rank}
            answers = {way: make_reply(other, int(which), sums) for way, other in receivers.items()}
            cables.send(way_in, make_request(rank, int(which), entries), answers)


@pytest.mark.parametrize("workers", [2, 3])
@pytest.mark.parametrize("name", SCENARIOS)
def test_udp_scenario(switches, workers, name):
    slot = next(switches[workers].unused)
    play(
        switches[workers],
        SCENARIOS[name],
        lambda rank, which, entries: request(rank, entries, slot=slot, set=which),
        lambda rank, which, sums: reply(rank, sums, slot=slot, set=which),
    )


@pytest.mark.parametrize(("queue", "name"), list(enumerate(SCENARIOS)))
def test_rdma_scenario_with_three_workers(switches, queue, name):
    slot = next(switches[3].unused)
    sent, answered = ([itertools.count() for _ in range(3)] for _ in range(2))
    play(
        switches[3],
        SCENARIOS[name],
        lambda rank, which, entries: rdma_request(rank, queue, next(sent[rank]), 2 * slot + which, entries),
        lambda rank, _, sums: rdma_reply(rank, queue, next(answered[rank]), sums),
    )


def test_replies_mirror_the_udp_ports(switches):
    cables = switches[2]
    for ports in [(12345, 0xBEE0), (12346, 0xBEE1), (1, 0xBEEF)]:
        header = {"slot": next(cables.unused), "ports": ports}
        cables.send(0, request(0, range(64), **header))
        answers = {rank: reply(rank, range(0, 128, 2), **header) for rank in range(2)}
        cables.send(1, request(1, range(64), **header), answers)


def test_256_entries_wrap_around_and_exponents_take_signed_maxima(switches):
    cables, header = switches[2], {"slot": 8191, "set": 1, "job": 5, "id": 258}
    first = request(0, [2**31 - 1, -1] * 128, e0=-3, e1=4, ignored=1, type=7, **header)
    first[IP].chksum, first[UDP].chksum = 0, 1
    cables.send(0, first)
    answers = {rank: reply(rank, [2**31 - 1 + 300, 299] * 128, e0=2, e1=4, **header) for rank in range(2)}
    cables.send(1, request(1, [300] * 256, e0=2, e1=-128, **header), answers)


def test_malformed_packets_are_dropped_and_a_stranger_is_bridged(switches):
    cables = switches[1]
    slot = next(cables.unused)
    cables.send(0, request(0, range(256), size=0, slot=slot))
    cables.send(0, request(0, range(256), size=2, slot=slot))
    cables.send(0, request(0, range(255), slot=slot))
    cables.send(0, request(0, range(64), slot=8192))
    stranger = request(0, range(64), slot=slot)
    stranger[IP].src = IPS[1]
    cables.send(0, stranger, {1: stranger, 2: stranger})
    cables.send(0, request(0, range(64), slot=slot), {0: reply(0, range(64), slot=slot)})


@pytest.mark.parametrize("to", [1, 2])
def test_other_traffic_goes_by_the_static_table(switches, to):
    for port in range(3):
        frame = Ether(src=MACS[0], dst=MACS[to]) / IP(src=IPS[0], dst=IPS[to]) / TCP() / bytes(range(40))
        switches[2].send(port, frame, {to: frame})


def test_arp(switches):
    def asking(ip):
        return Ether(src=MACS[0], dst=BROADCAST) / ARP(hwsrc=MACS[0], psrc=IPS[0], pdst=ip)

    answer = ARP(op="is-at", hwsrc=SWITCH_MAC, psrc=SWITCH_IP, hwdst=MACS[0], pdst=IPS[0])
    switches[2].send(0, asking(SWITCH_IP), {0: Ether(src=SWITCH_MAC, dst=MACS[0]) / answer})
    other = padded(asking(IPS[1]))
    switches[2].send(0, other, {1: other, 2: other})


def test_ping(switches):
    data = bytes(range(57))
    ping = to_switch(1) / ICMP(id=7, seq=9) / data
    switches[2].send(1, ping, {1: to_worker(1) / ICMP(type=0, id=7, seq=9) / data})
    ping[IP].dst = "10.0.0.99"
    switches[2].send(1, ping, {0: ping, 2: ping})


@pytest.mark.parametrize(
    ("queue", "entries"), [(0, [(-1) ** index * index for index in range(64)]), (1, list(range(256)))]
)
def test_rdma_with_one_worker_and_its_retransmission(switches, queue, entries):
    index = 2 * next(switches[1].unused)
    for psn in range(2):
        switches[1].send(
            0, rdma_request(0, queue, 0, index, entries), {0: rdma_reply(0, queue, psn, entries)}
        )


def test_rdma_message_of_several_packets_is_resent_whole_after_a_gap(switches):
    cables, queue = switches[2], QUEUES - 1
    opcodes = [FIRST, MIDDLE, MIDDLE, LAST_IMMEDIATE]

    def send(rank, psn, place, answers=(), **immediate):
        entries = [10 * place + rank] * 64
        frame = rdma_request(rank, queue, psn, 2 * 4000, entries, opcodes[place], 1024, **immediate)
        cables.send(rank, frame, answers)

    def result(rank, psn, place):
        sums = [20 * place + 1] * 64
        return rdma_reply(rank, queue, psn, sums, opcodes[place], 1024, message=9, e0=5, e1=-1)

    for place in range(4):
        send(0, (0xFFFFFE + place) % 2**24, place, message=9, e0=5, e1=-7)
    send(1, 0, 0, {rank: result(rank, 0xFFFFFF, 0) for rank in range(2)})
    send(1, 2, 2)
    send(1, 3, 3)
    send(1, 4, 0, {1: result(1, 0, 0)})
    for place in range(1, 4):
        answers = {rank: result(rank, place - 1 + rank, place) for rank in range(2)}
        send(1, 4 + place, place, answers, message=9, e0=-5, e1=-1)


PORT = '[[port]]\nname = "p0"\nvdev = "net_null0"\n'
WORKER = '[[switchml.worker]]\nmac = "02:00:00:00:00:01"\nip = "10.0.0.1"\nport = "p0"\n'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[switchml]", "local_workers must be 1 or more"),
        ("[switchml]\nlocal_workers = 2", "shared_memory"),
        ('[switchml]\nlocal_workers = 2\nshared_memory = "switch.toml"', "is not the shared memory"),
        (WORKER, "is the name of no [[port]]"),
        (PORT + WORKER + WORKER, "mac is used twice"),
        (PORT + WORKER.replace("10.0.0.1", "10.0.0"), "must be an IPv4 address"),
        (PORT + WORKER + "qpns = [1, 2]\npsns = [0]", "one number for each of qpns"),
        (PORT + WORKER + '[soft_switch]\nprofile = "qfx5100"', "has no registers"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, reason):
    (tmp_path / "switch.toml").write_text(text)
    assert reason in Program(BUILD / "wiremul-switch").refusal(
        "--config", tmp_path / "switch.toml", timeout=60
    )
    assert (tmp_path / "switch.toml").read_text() == text
