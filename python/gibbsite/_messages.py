"""The library's failures and doubts, as exceptions and warnings in Python's words."""

from __future__ import annotations

import inspect
import re
import warnings

from ._library import CANCELLED, OK, decode, library
from ._options import OPTIONS

# The exception for each gbs_status.
EXCEPTIONS: dict[int, type[BaseException]] = {
    1: ValueError,
    2: ValueError,
    3: OSError,
    4: MemoryError,
    5: FloatingPointError,
    CANCELLED: KeyboardInterrupt,
    8: RuntimeError,
    9: ValueError,
}


class GibbsiteWarning(UserWarning):
    """The library doubts its data or a result, as when chains do not mix."""


def warn(text: str) -> None:
    """Warns at the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, GibbsiteWarning, stacklevel=level)


def _as_argument(flag: re.Match[str]) -> str:
    name, value, word = flag[1].replace("-", "_"), flag[2], flag[3]
    if name not in OPTIONS:
        return flag[0]
    rest = flag[0].removeprefix(f"--{flag[1]}")
    if OPTIONS[name].type == "flag":
        return f"{name}=True{rest}"
    if word in OPTIONS[name].values.split("|"):
        return f"{name}='{word}'"
    return f"{name}={value}" if value else name + rest


def in_python_words(message: bytes) -> str:
    """The library speaks of `--batch-size 10`, which is `batch_size=10` here."""
    flag = r"(?<![\w-])--([a-z][a-z0-9-]*)(?: (-?\d[\d.]*(?<!\.)(?!\w)|'[^']*')| ([a-z][a-z-]*))?"
    return re.sub(flag, _as_argument, decode(message))


def check(status: int) -> None:
    """Raises the library's latest failure, unless the status is good."""
    if status != OK:
        raise EXCEPTIONS[status](in_python_words(library.gbs_last_error()))
