"""Prints src/formats/characters.inc from the Unicode database that Python carries."""

import sys
import unicodedata
from collections.abc import Iterable

FIRST_BEYOND_ASCII = 0x80
ITEMS_A_LINE = 4
SYLLABLES = ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH", "HIRAGANA LETTER")


def stands_alone(character: str) -> bool:
    """Punctuation, symbols, and the letters of scripts that put no spaces between words."""
    name = unicodedata.name(character, "")
    return unicodedata.category(character)[0] in "PS" or name.startswith(SYLLABLES)


def runs(shifts: Iterable[tuple[int, int]], strides: tuple[int, ...]) -> list[list[int]]:
    """Gathers evenly spaced characters with one shift, as [first, last, stride, shift]."""
    found: list[list[int]] = []
    for code, shift in shifts:
        if found:
            first, last, stride, known = found[-1]
            if shift == known and code - last in (strides if first == last else (stride,)):
                found[-1] = [first, code, code - last, shift]
                continue
        found.append([code, code, 1, shift])
    return found


def print_table(name: str, table: list[list[int]]) -> None:
    items = [f"{{{first:#x}, {last:#x}, {step}, {shift}}}," for first, last, step, shift in table]
    print(f"\nstatic const run {name}[] = {{")
    for at in range(0, len(items), ITEMS_A_LINE):
        print("   ", *items[at : at + ITEMS_A_LINE])
    print("};")


def main() -> None:
    codes = range(FIRST_BEYOND_ASCII, sys.maxunicode + 1)
    shifts = ((code, ord(chr(code).lower()[0]) - code) for code in codes)

    print(f"/* Made by scripts/make_characters.py from Unicode {unicodedata.unidata_version}. */")
    print_table("signs", runs(((code, 0) for code in codes if stands_alone(chr(code))), (1,)))
    print_table("capitals", runs((pair for pair in shifts if pair[1] != 0), (1, 2)))


if __name__ == "__main__":
    main()
