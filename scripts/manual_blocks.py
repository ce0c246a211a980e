"""Parts of the manual that scripts write."""

from pathlib import Path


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
