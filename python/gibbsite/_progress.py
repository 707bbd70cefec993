"""A progress bar of one line, redrawn in place. Notebooks and terminals both show that well."""

from __future__ import annotations

import sys
import time

WIDTH = 24
REDRAW_SECONDS = 0.2  # a notebook drops output that comes much faster
LOG_SECONDS = 10.0  # between the plain lines that a file or a pipe gets


class ProgressBar:
    """Writes to standard error."""

    def __init__(self) -> None:
        self._redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._task = ""
        self._started = self._drawn = time.monotonic()
        self._first = 0
        self._length = 0  # of the line on show

    def advance(self, task: str, unit: str, done: int, total: int) -> None:
        now = time.monotonic()
        if task != self._task or done < self._first:
            self._task, self._started, self._first = task, now, done
        gap = REDRAW_SECONDS if self._redraws else LOG_SECONDS
        if now - self._drawn < gap or done == self._first or now == self._started:
            return

        self._drawn = now
        rate = (done - self._first) / (now - self._started)
        line = f"{task}: {rate:,.0f} {unit}/s"
        if done <= total:
            bar = "#" * (WIDTH * done // total)
            line += f" [{bar:.<{WIDTH}}] {done / total:.0%}, {(total - done) / rate:.0f} s left"
        if self._redraws:
            self._write("\r" + line.ljust(self._length))
            self._length = len(line)
        else:
            self._write(line + "\n")

    def say(self, text: str) -> None:
        self.erase()
        self._write(text + "\n")

    def erase(self) -> None:
        if self._length > 0:
            self._write("\r" + " " * self._length + "\r")
            self._length = 0

    @staticmethod
    def _write(text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
