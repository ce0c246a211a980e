"""Where the experiments run: on soft switches, or on those of a configuration file."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from measuring import GPT2, REPOSITORY
from measuring.program import Argument, Refusal, Wiremul

from paper.trial import NotRun

PAPER_LAB = REPOSITORY / "examples/paper-lab.toml"


@dataclass(frozen=True)
class Lab:
    wiremul: Wiremul
    config: Path | None = None
    soft: bool = False  # As wiremul's --soft.
    model: str = GPT2

    def network(self, encoding: str = "length", readout: str = "forward", **keys: str | int) -> Wiremul:
        """wiremul on this lab, with these keys of [network]. Raises NotRun if the lab cannot serve them."""
        options: list[Argument] = ["--encoding", encoding, "--readout", readout]
        options += ["--config", self.config] if self.config else []
        options += ["--soft"] if self.soft else []
        options += [word for key, value in keys.items() for word in ("--set", f"network.{key}={value}")]
        wiremul = self.wiremul.using(*options)
        try:
            wiremul.run("switch", "plan")
        except Refusal as refusal:
            raise NotRun(refusal) from None
        return wiremul

    def as_in_the_paper(self, **keys: str | int) -> Wiremul:
        """A frame for each unit, and the sums in the switch's own counters."""
        return self.network("count", "counters", **keys)

    def with_two_switches(self) -> "Lab":
        """The paper's cabling, unless the user gave another."""
        return self if self.config else Lab(self.wiremul, PAPER_LAB, soft=True, model=self.model)

    def obstacle(self) -> str | None:
        """Why nothing at all can run here, as with a faulty configuration file."""
        reasons = []
        for encoding, readout in (("length", "forward"), ("length", "counters"), ("register", "forward")):
            try:
                self.network(encoding, readout)
                return None
            except NotRun as reason:
                reasons.append(str(reason))
        return reasons[0]

    def switch_kinds(self) -> list[str]:
        tables = tomllib.loads(self.config.read_text(encoding="utf-8-sig")) if self.config else {}
        kinds = [switch.get("kind", "junos").lower() for switch in tables.get("switch", [])]
        return ["soft" if self.soft else kind for kind in kinds] or ["soft"]

    def is_soft(self) -> bool:
        return self.switch_kinds()[0] == "soft"

    def description(self) -> str:
        if not self.config:
            return "the soft switch"
        return f"{'soft switches cabled as in' if self.is_soft() else 'the switches of'} {self.config.name}"
