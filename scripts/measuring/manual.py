"""Parts of the manual that scripts write."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from measuring.units import counted


def describe_machine() -> str:
    name = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{counted(len(os.sched_getaffinity(0)), 'CPU')} ({name[1] if name else platform.machine()})"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(heading), "|---" * len(heading) + "|", *map(line, rows)])


def replace_block(page: Path, name: str, text: str) -> None:
    """Puts `text` between `<!-- NAME -->` and `<!-- /NAME -->`, which the page must have once each."""
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    content = page.read_text(encoding="utf-8")
    before, _, rest = content.partition(opening)
    if content.count(opening) != 1 or content.count(closing) != 1 or closing not in rest:
        raise ValueError(f"{page} must have {opening} once, and then {closing} once")
    after = rest.partition(closing)[2]
    # Without blank lines, Markdown would take a closing marker for one more row of a table.
    body = text.strip("\n")
    page.write_text(f"{before}{opening}\n\n{body}\n\n{closing}{after}", encoding="utf-8")
