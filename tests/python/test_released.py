"""The package still runs the program, and has the options, of every release."""

import inspect
import runpy
import sys

from releases import UNPROMISED, entries, files, unpromised

import gibbsite
from gibbsite._options import OPTIONS

# The one default that differs from a release's: tables have a model of their own.
CHANGED_DEFAULTS = {"model": "auto"}


def test_each_option_has_its_type_default_and_choices():
    promised = set()
    for entry in (entry for path in files("options.txt") for entry in entries(path)):
        name, kind, default, *choices = entry.split()
        default = CHANGED_DEFAULTS.get(name, default)
        kind = "text" if name == "alphabet" else kind  # it takes letters too
        promised |= {(name, word) for word in [kind, *choices]}

        assert (OPTIONS[name].type, OPTIONS[name].default or "-") == (kind, default), name
        assert set(choices) <= set(OPTIONS[name].values.split("|")), name

    present = {(name, option.type) for name, option in OPTIONS.items()}
    for name, option in OPTIONS.items():
        present |= {(name, word) for word in option.values.split("|") if option.type == "choice"}
    assert not unpromised(present, promised), UNPROMISED


def public_functions():
    """Each one that the package defines, with the class or the module that holds it."""
    public = {name: getattr(gibbsite, name) for name in gibbsite.__all__}
    places = [(gibbsite, name) for name in public if inspect.isfunction(public[name])]
    for each in filter(inspect.isclass, public.values()):
        places += [(base, name) for base in each.__mro__ for name in vars(base) if name[0] != "_"]
        places.append((each, "__init__"))

    for owner, name in dict.fromkeys(places):
        function = getattr(owner, name, None)
        if inspect.isfunction(function) and function.__module__.startswith("gibbsite"):
            yield owner, name, function


def test_the_programs_run_and_name_every_argument(monkeypatch):
    programs = [str(path) for path in files("program.py")]
    present, named = set(), set()

    def watched(title, function):
        def call(*arguments, **keywords):
            if sys._getframe(1).f_code.co_filename in programs:
                named.update((title, key) for key in [None, *keywords])
            return function(*arguments, **keywords)

        call.__signature__ = inspect.signature(function)
        return call

    for owner, name, function in list(public_functions()):
        title = f"{owner.__name__}.{name}"
        keys = inspect.signature(function).parameters.keys() - {"self", "options"}
        present |= {(title, key) for key in [None, *keys]}
        monkeypatch.setattr(owner, name, watched(title, function))
    for program in programs:
        runpy.run_path(program)

    assert named
    assert not unpromised(present, named), UNPROMISED
