"""Long work shows a bar on a terminal, and plain lines in a pipe."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from contextlib import suppress

import pytest
from harness import INTERRUPTED, PATIENCE, command

ENDLESS = "train builtin:digits --hidden 20 --epochs 10000000 --monitor none -o model"
FIGURES = r"\d+%  [\d.]+[kMG]? \w+/s  [\d:]+ left"


def watch(reader, writer, **variables):
    """All that an endless run prints, when it is interrupted at its first sign of progress."""
    process = subprocess.Popen(command([ENDLESS]), stderr=writer, env=os.environ | variables)
    os.close(writer)
    printed = b""

    while b" left" not in printed and process.poll() is None:
        printed += os.read(reader, 4096)
    process.send_signal(signal.SIGINT)
    with suppress(OSError):  # how a terminal says that its other end has closed
        while chunk := os.read(reader, 4096):
            printed += chunk

    os.close(reader)
    assert process.wait(PATIENCE) == INTERRUPTED
    return printed.decode()


def watch_terminal(width, no_color):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    return watch(reader, writer, TERM="xterm", NO_COLOR=no_color)


def test_a_terminal_gets_a_bar_in_colour_which_is_erased_before_a_message():
    printed = watch_terminal(80, no_color="")

    assert "\x1b[" in printed
    assert re.search(rf"\[=* *\] +{FIGURES} *\r +\rgibbsite: ", re.sub("\x1b.*?m", "", printed))


@pytest.mark.parametrize("width", [45, 60])
def test_the_bar_fits_the_terminal_and_honours_no_color(width):
    printed = watch_terminal(width, no_color="1")
    bars = [line for line in printed.split("\r") if re.search(FIGURES, line)]

    assert "\x1b" not in printed
    assert 0 < max(map(len, bars)) < width


def test_a_pipe_gets_plain_lines():
    printed = watch(*os.pipe())

    assert re.search(f"{FIGURES}\n", printed)
    assert not re.search("[\r\x1b]", printed)
