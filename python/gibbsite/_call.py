"""One call to the library: its options, what it says meanwhile, and Ctrl-C."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any

from ._data.table import Table
from ._library import Handle, NoticeFunction, ProgressFunction, decode, encode, library
from ._messages import check, in_python_words, warn
from ._options import spell
from ._progress import ProgressBar


class _Listener:
    """Hears the library's callbacks. No exception can pass through C, so one that is raised
    meanwhile cancels the work, and waits here until the call has returned."""

    def __init__(self, verbose: bool) -> None:
        self.bar = ProgressBar() if verbose else None
        self.warnings: list[str] = []
        self.pending: BaseException | None = None
        self.is_finishing = False

    def progress(self, _: object, task: bytes, unit: bytes, done: int, total: int) -> bool:
        try:
            if self.bar is not None:
                self.bar.advance(decode(task), decode(unit), done, total)
        except BaseException as error:
            self.pending = error
        return self.pending is None or self.is_finishing

    def notice(self, _: object, is_warning: bool, text: bytes) -> None:
        try:
            if is_warning:
                self.warnings.append(in_python_words(text))
            elif self.bar is not None:
                self.bar.say(in_python_words(text))
        except BaseException as error:
            self.pending = error

    def conclude(self, status: int) -> None:
        """Raises what the call has left, and gives each of its warnings once."""
        pending, texts = self.pending, dict.fromkeys(self.warnings)
        self.pending, self.warnings = None, []
        if pending is not None:
            raise pending
        try:
            check(status)
        finally:
            for text in texts:
                warn(text)

    @contextlib.contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Python runs a signal's handler as a callback starts, before any `try` of ours."""
        handlers: dict[int, Any] = {}

        def hold(number: int, frame: FrameType | None) -> None:
            try:
                handlers[number](number, frame)
            except BaseException as error:
                self.pending = error

        try:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM):
                    if callable(handler := signal.getsignal(number)):
                        handlers[number] = handler
                        signal.signal(number, hold)
            yield
        finally:
            for held, handler in handlers.items():
                signal.signal(held, handler)


class Call(Handle):
    """A gbs_options. Options that are None keep the library's defaults."""

    _destroy = library.gbs_options_destroy

    def __init__(self, options: Mapping[str, Any], verbose: bool = False) -> None:
        super().__init__()
        check(library.gbs_options_create(self.out))
        self.verbose = verbose
        self.options = dict(options)  # the library borrows the tables among them

        for name, value in options.items():
            if isinstance(value, Table):
                check(library.gbs_options_set_table(self, encode(name), value))
            elif value is not None:
                for text in spell(name, value):
                    check(library.gbs_options_set(self, encode(name), encode(text)))

    def set_seed(self, seed: int) -> None:
        check(library.gbs_options_set(self, b"seed", b"%d" % seed))

    def run(self, function: Any, *arguments: Any) -> None:
        """Calls a function that passes this object to the library, and returns a status."""
        listener = self._listener = _Listener(self.verbose)
        progress, notice = ProgressFunction(listener.progress), NoticeFunction(listener.notice)
        library.gbs_options_set_progress(self, progress, None)
        library.gbs_options_set_notice(self, notice, None)

        with listener.holding_signals():
            status = function(*arguments)
        if listener.bar is not None:
            listener.bar.erase()
        listener.conclude(status)

    @property
    def is_interrupted(self) -> bool:
        """Within `run`: whether an exception waits for the call to return."""
        return self._listener.pending is not None

    def let_finish(self) -> None:
        """Within `run`: what follows is not cancelled, though Ctrl-C is still raised after it."""
        self._listener.is_finishing = True


class BriefCall(Call):
    """For work that is over in an instant, and done often. It shows and cancels nothing."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        self._listener = _Listener(verbose=False)
        self._notice = NoticeFunction(self._listener.notice)
        library.gbs_options_set_notice(self, self._notice, None)

    def run(self, function: Any, *arguments: Any) -> None:
        status = function(*arguments)
        if status or self._listener.warnings:
            self._listener.conclude(status)


class BriefCalls(threading.local):
    """One for each thread."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.call = BriefCall(options)
