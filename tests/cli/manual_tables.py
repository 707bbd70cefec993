"""Reads the tables of Markdown pages."""

import re


def table(path, heading):
    """The first table under a heading, as a dictionary for each row, without code marks."""
    section = path.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1]
    lines = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()
    names, _, *rows = (
        [cell.strip(" `") for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines
    )
    return [dict(zip(names, row, strict=True)) for row in rows]
