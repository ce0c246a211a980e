"""What measured traffic would take on real links. This is arithmetic, and nothing here is a measurement."""

from dataclasses import dataclass

WIRE_OVERHEAD = 24  # FCS, preamble and gap.
SHORTEST_FRAME = 60
NIC_FRAMES_PER_SECOND = 14.2e6  # The paper's ConnectX-3, a 40GbE card.
GBE_40, GBE_100 = 40e9, 100e9
P4_TOKENS_PER_SECOND = (50, 100)  # The paper's estimate for GPT-OSS-20B.


@dataclass(frozen=True)
class TokenCost:
    """What the host sends for one token."""

    model: str
    method: str
    frames: float
    bytes: float
    logged: str = ""  # The paper's token of the same model, on its hardware.

    @property
    def wire_bits(self) -> float:
        return 8 * (self.bytes + WIRE_OVERHEAD * self.frames)

    def seconds_at(self, bits_per_second: float) -> float:
        return self.wire_bits / bits_per_second

    @property
    def seconds_on_nic(self) -> float:
        """Long frames fill its link before they reach its frame rate."""
        return max(self.frames / NIC_FRAMES_PER_SECOND, self.seconds_at(GBE_40))

    @property
    def frame_rates_needed(self) -> list[float]:
        return [self.frames * rate for rate in P4_TOKENS_PER_SECOND]

    @property
    def bit_rates_needed(self) -> list[float]:
        return [self.wire_bits * rate for rate in P4_TOKENS_PER_SECOND]


# Its logs add up to this many frames a token, and it expects registers to leave a third of them.
_PLANNED_FRAMES = 626_186_328 / 3
PAPERS_P4_PLAN = TokenCost(
    "GPT-OSS-20B",
    "the paper's plan: a third of its logged frames",
    _PLANNED_FRAMES,
    _PLANNED_FRAMES * SHORTEST_FRAME,
)
