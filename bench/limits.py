"""The most that this machine could do of some work, if its matrix products were all of it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import common
from common import Gibbsite


@dataclass(frozen=True)
class Product:
    """One row times a matrix, `times` over. A row of bits has `entries` on, or changed."""

    depth: int
    width: int
    entries: float | None = None
    times: float = 1
    entry_bytes: int = 1


@dataclass(frozen=True)
class Limits:
    """Of one core: bytes a second from its second cache, and multiply-adds a second on floats."""

    cache: float
    arithmetic: float
    has_vnni: bool

    def seconds(self, product: Product) -> tuple[float, str]:
        """By the faster way. VNNI multiplies two 16-bit numbers for a float, or four bytes."""
        is_of_bytes = product.entries is not None and product.entry_bytes == 1
        gain = (4 if is_of_bytes else 2) if self.has_vnni else 1
        ways = [(product.depth / (gain * self.arithmetic), "arithmetic")]
        if product.entries is not None:
            ways.append((product.entries * product.entry_bytes / self.cache, "cache"))
        each, name = min(ways)
        return each * product.width * product.times, name

    def speed(self, products: Iterable[Product]) -> tuple[float, str]:
        """Rows a second on all cores, and the limit that takes most of their time."""
        totals = {"cache": 0.0, "arithmetic": 0.0}
        for seconds, name in map(self.seconds, products):
            totals[name] += seconds
        return common.cores() / sum(totals.values()), max(totals, key=totals.__getitem__)

    def note(self) -> str:
        return (
            f"One core reads {self.cache / 1e9:.0f} GB/s from its second cache, "
            f"and multiplies and adds {self.arithmetic / 1e9:.0f} billion floats a second"
        )


def measure(gibbsite: Gibbsite) -> Limits:
    program = gibbsite.scratch / "limits"
    source = Path(__file__).with_name("limits.c")
    common.output_of(["cc", "-O2", "-march=native", "-ffp-contract=fast", source, "-o", program])
    has_vnni = "vnni" in common.output_of([gibbsite.path, "--version"])
    return Limits(**json.loads(common.output_of([program])), has_vnni=has_vnni)
