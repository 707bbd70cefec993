"""An installed prefix serves users of the command, pkg-config and CMake, even once it is moved."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run

EXAMPLE = ROOT / "examples" / "digits.c"
COMPILER = shlex.split(os.environ.get("CC", "cc"))

pytestmark = pytest.mark.skipif(
    re.search("GIBBSITE_SANITIZE:STRING=.", (BUILD / "CMakeCache.txt").read_text()) is not None,
    reason="a sanitized library does not link into a plain program",
)


def call(*words, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(words, env=environment, encoding="utf-8")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libgibbsite.a")).parent


def pkg_config(libraries, *flags):
    path = f"{libraries}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
    return shlex.split(call("pkg-config", *flags, "gibbsite", PKG_CONFIG_PATH=path))


def test_the_command_runs_from_the_prefix(prefix):
    assert call(prefix / "bin" / "gibbsite", "--version") == run("--version").stdout


def test_the_man_page_has_every_flag_of_the_help(prefix):
    page = (prefix / "share/man/man1/gibbsite.1").read_text().replace("\\-", "-")

    for name in re.findall(r"^  (\w+)  +[A-Z]", run("--help").stdout, re.MULTILINE):
        assert f"gibbsite {name}" in page
        assert all(flag in page for flag in re.findall(r"--[\w-]+", run("help", name).stdout))


def test_the_example_builds_through_pkg_config_and_runs(libraries):
    flags = pkg_config(libraries, "--cflags", "--libs")
    call(*COMPILER, EXAMPLE, *flags, f"-Wl,-rpath,{libraries}", "-o", "digits")

    assert re.search(r"log-likelihood.* -\d+\.\d+ nats", call("./digits"))
    assert Path("samples.png").exists()


def test_pkg_config_knows_what_the_static_library_needs(libraries):
    flags = pkg_config(libraries, "--cflags", "--libs", "--static")
    flags[flags.index("-lgibbsite")] = libraries / "libgibbsite.a"

    call(*COMPILER, EXAMPLE, *flags, "-o", "digits")


def test_cmake_finds_both_libraries(prefix):
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(user C)
        add_subdirectory("{EXAMPLE.parent}" shared)
        find_package(gibbsite 0.1 REQUIRED COMPONENTS static)
        add_executable(static_digits "{EXAMPLE}")
        target_link_libraries(static_digits gibbsite::static)
    """)

    call("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "build")
