"""Numbers as the tables show them."""

PREFIXES = {"T": 1e12, "G": 1e9, "M": 1e6, "k": 1e3, "": 1}


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def amount(value: float, unit: str = "") -> str:
    rounded = float(f"{value:.3g}")
    prefix = next((name for name, size in PREFIXES.items() if rounded >= size), "")
    return f"{three_digits(rounded / PREFIXES[prefix])} {prefix}{unit}".rstrip()


def duration(seconds: float) -> str:
    return f"{three_digits(seconds)} s" if seconds >= 1 else f"{three_digits(seconds * 1e3)} ms"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
