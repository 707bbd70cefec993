"""An installed prefix serves users of the command, pkg-config and CMake, even once it is moved."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, IS_SANITIZED, ROOT, run
from releases import HEADER, UNPROMISED, files, unpromised

EXAMPLE = ROOT / "examples" / "digits.c"
COMPILER = shlex.split(os.environ.get("CC", "cc"))
DECLARED = set(re.findall(r"^GBS_API [^;(]*?(gbs_\w+)\(", HEADER, re.MULTILINE))

pytestmark = pytest.mark.skipif(
    IS_SANITIZED, reason="a sanitized library does not link into a plain program"
)
only_elf = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has other tools and names")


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


def test_the_shells_find_their_completion(prefix):
    assert (prefix / "share/bash-completion/completions/gibbsite").exists()
    assert (prefix / "share/fish/vendor_completions.d/gibbsite.fish").exists()


def symbols(library, *flags):
    listed = call("nm", "--extern-only", "--defined-only", *flags, library)
    return set(re.findall(r"^\w+ \w (\S+)$", listed, re.MULTILINE))


@only_elf
def test_the_shared_library_exports_the_header_under_its_soname(libraries):
    library = libraries / "libgibbsite.so"

    assert symbols(library, "--dynamic") == DECLARED
    assert "soname: [libgibbsite.so.0]" in call("readelf", "--dynamic", library, LC_ALL="C")


@only_elf
def test_the_static_library_takes_no_name_outside_its_prefix(libraries):
    assert {name[:4] for name in symbols(libraries / "libgibbsite.a")} == {"gbs_"}


@pytest.mark.parametrize("program", files("program.c"), ids=lambda path: path.parent.name)
def test_the_program_of_each_release_builds_and_runs(libraries, program):
    flags = [*pkg_config(libraries, "--cflags", "--libs"), "-lm", f"-Wl,-rpath,{libraries}"]
    call(
        *COMPILER, "-std=c11", "-pedantic-errors", *program.parent.glob("*.c"), *flags, "-o", "old"
    )

    assert call("./old") == ""


@pytest.mark.parametrize("name", ["program.c", "signatures.c"])
def test_the_releases_cover_every_function(name):
    used = re.findall(r"gbs_\w+", "".join(path.read_text() for path in files(name)))

    assert not unpromised(DECLARED, used), UNPROMISED


def test_the_releases_cover_every_constant():
    constants = re.findall(r"^ +(GBS_\w+) = ", HEADER, re.MULTILINE)
    fixed = re.findall(
        r"IS\((GBS_\w+)", "".join(path.read_text() for path in files("signatures.c"))
    )

    assert not unpromised(constants, fixed), UNPROMISED


def test_the_manual_lists_every_function():
    assert set(re.findall(r"`(gbs_\w+)`", (ROOT / "docs" / "c.md").read_text())) == DECLARED


@pytest.mark.parametrize(
    "example", [EXAMPLE, *files("examples/digits.c")], ids=lambda path: path.parts[-3]
)
def test_the_example_builds_through_pkg_config_and_runs(libraries, example):
    flags = pkg_config(libraries, "--cflags", "--libs")
    call(*COMPILER, example, *flags, f"-Wl,-rpath,{libraries}", "-o", "digits")

    assert re.search(r"log-likelihood.* -\d+\.\d+ nats", call("./digits"))
    assert Path("samples.png").exists()


@pytest.mark.parametrize("example", files("examples/wells.c"), ids=lambda path: path.parts[-3])
def test_the_released_example_of_an_energy_builds_and_runs(libraries, example):
    flags = pkg_config(libraries, "--cflags", "--libs")
    call(*COMPILER, example, *flags, f"-Wl,-rpath,{libraries}", "-o", "wells")

    assert json.loads(call("./wells"))["log_z"] == pytest.approx(9.375, abs=0.05)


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


def test_the_static_library_links_in_a_project_of_cpp_alone(prefix):
    Path("main.cpp").write_text(
        "#include <gibbsite.h>\n"
        'int main() { gbs_model *m; return gbs_model_load("none", nullptr, &m) == GBS_OK; }\n'
    )
    Path("CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.18)
        project(user CXX)
        find_package(gibbsite REQUIRED COMPONENTS static)
        add_executable(user main.cpp)
        target_link_libraries(user gibbsite::static)
    """)

    call("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "build")
    call("build/user")
