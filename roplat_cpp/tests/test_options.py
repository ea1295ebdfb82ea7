"""Kconfig and the options, as far as configuring shows. dist_check.py builds with them."""

import re

import kconfiglib
import pytest
from examples import blocks
from user import ROOT, configure, run

PROJECT = {
    "CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.21)
        project(configured)
        add_subdirectory([[{ROOT}]] roplat)
        get_target_property(library roplat::shared IMPORTED_SONAME)
        message(STATUS "<${{library}}>")
        if(TARGET roplat::msgs)
          message(STATUS <messages>)
        endif()
    """
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """One for all tests, so that CMake examines the compilers once."""
    return tmp_path_factory.mktemp("configured")


def link_and_messages(project, config, *options):
    (project / ".config").write_bytes(config)
    output = configure(project, PROJECT, "-GNinja", "-UROPLAT_*", *options)
    return "<libroplat.so" in output, "<messages>" in output


@pytest.mark.parametrize(
    ("off", "expected"),
    [
        ([], (True, True)),
        (["ENABLE_LINK"], (False, True)),
        (["ENABLE_MSGS"], (True, False)),
        (["COMPONENT_TRANSPORT"], (False, True)),
    ],
)
def test_cmake_reads_what_kconfig_writes(project, tmp_path, off, expected):
    menu = kconfiglib.Kconfig(str(ROOT / "cmake/Kconfig"))
    for name in off:
        menu.syms[f"OPENEMBER_{name}"].set_value("n")
    menu.write_config(str(tmp_path / ".config"))
    assert not menu.warnings
    assert link_and_messages(project, (tmp_path / ".config").read_bytes()) == expected


@pytest.mark.parametrize(
    ("off", "expected"),
    [("", {"zenoh", "roplat-proto"}), ("MSGS", {"zenoh"}), ("LINK", set())],
)
def test_cargo_builds_only_what_is_on(project, off, expected):
    link_and_messages(project, f"CONFIG_OPENEMBER_ENABLE_{off}=n".encode())
    commands = run("ninja", "-C", project / "build", "-t", "commands", "roplat_cargo")
    selection = re.findall(r"--no-default-features|--package=\S+", commands)
    crates = run("cargo", "tree", "--edges=no-dev", "--prefix=none", *selection, cwd=ROOT).split()
    assert {"zenoh", "roplat-proto"} & set(crates) == expected


def test_the_symbols_are_in_their_menus():
    symbols = kconfiglib.Kconfig(str(ROOT / "cmake/Kconfig")).syms
    for name, title in {
        "OPENEMBER_ENABLE_LINK": "Link",
        "OPENEMBER_ENABLE_MSGS": "Messages",
    }.items():
        menu = symbols[name].nodes[0].parent
        assert (menu.parent.prompt[0], menu.prompt[0]) == ("Communication", title)


@pytest.mark.parametrize(
    "config",
    [
        blocks("kconfig", "install.md")[0],
        "\ufeffCONFIG_OPENEMBER_ENABLE_LINK=n\r\n\r\n# CONFIG_OPENEMBER_ENABLE_MSGS is not set\r\n",
        "  CONFIG_OPENEMBER_ENABLE_LINK = N  # caf\u00e9; [why\nCONFIG_OPENEMBER_ENABLE_MSGS=n",
        'CONFIG_OPENEMBER_NAME="a[;CONFIG_OPENEMBER_ENABLE_LINK=m"\n'
        "CONFIG_OPENEMBER_ENABLE_LINK=y\n"
        "CONFIG_OPENEMBER_ENABLE_LINK=n\n"
        "# CONFIG_OPENEMBER_ENABLE_LINK=y\n"
        "CONFIG_OPENEMBER_ENABLE_LINK_TRACE=y\n"
        "CONFIG_OPENEMBER_ENABLE_MSGS=n\n",
    ],
)
def test_a_config_may_be_typed_by_hand(project, config):
    assert link_and_messages(project, config.encode()) == (False, False)


def test_a_config_wins_over_the_options_that_it_mentions(project):
    options = ["-DROPLAT_ENABLE_LINK=OFF", "-DROPLAT_ENABLE_MSGS=OFF"]
    assert link_and_messages(project, b"CONFIG_OPENEMBER_ENABLE_LINK=y", *options) == (True, False)


def test_a_bad_config_is_named(project):
    (project / "bad").write_text("CONFIG_OPENEMBER_ENABLE_LINK=m\n")
    for name, words in {"bad": "found: CONFIG_OPENEMBER_ENABLE_LINK=m", "lost": "no file"}.items():
        option = f"-DROPLAT_KCONFIG={project / name}"
        assert words in configure(project, PROJECT, option, succeeds=False)
