"""What `meson install` leaves. scripts/check-install tries the same on clean systems."""

import os
import re
import subprocess

import pytest
from conftest import BUILD, Program


def install(folder):
    subprocess.run(
        ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", folder], check=True
    )


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install(folder)
    return folder


@pytest.fixture(scope="module")
def prefix(root):
    return next(root.rglob("bin/wiremul")).parents[1]


def complete(prefix, *words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _wiremul; echo "${COMPREPLY[@]}"'
    file = prefix / "share/bash-completion/completions/wiremul"
    return subprocess.check_output(["bash", "-c", script, file, "wiremul", *words], text=True).split()


def test_installed_programs_work_outside_the_checkout(prefix, tmp_path):
    w, x = (prefix / f"share/doc/wiremul/examples/paper_{name}.npy" for name in "wx")
    report = Program(prefix / "bin/wiremul").json(
        "matmul", w, x, "--encoding=count", "-o", "y.npy", cwd=tmp_path
    )
    assert report["frames"] == 24


def test_systemd_finds_no_fault_in_the_units(root, prefix, tmp_path):
    units = []
    for unit in (prefix / "lib/systemd/system").iterdir():
        # Their programs must exist.
        (tmp_path / unit.name).write_text(
            unit.read_text().replace(f"=/{prefix.relative_to(root)}/", f"={prefix}/")
        )
        units.append(tmp_path / unit.name.replace("@.", "@0."))
    assert len(units) == 10
    environment = os.environ | {"MANPATH": str(prefix / "share/man")}
    done = subprocess.run(
        ["systemd-analyze", "verify", *units], capture_output=True, text=True, env=environment
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_target_needs_a_check_that_follows_the_controller(prefix):
    def lines_of(unit):
        return set((prefix / "lib/systemd/system" / unit).read_text().splitlines())

    assert {"Requires=wiremul-ready.service", "After=wiremul-ready.service"} <= lines_of("wiremul.target")
    assert {
        "After=wiremul-controller.service",
        "Type=oneshot",
        "ExecStart=systemctl is-active --quiet wiremul-controller.service",
    } <= lines_of("wiremul-ready.service")


def test_the_man_page_and_completion_have_all_that_help_has(wiremul, prefix):
    shown = subprocess.run(
        ["man", "--warnings", "-l", prefix / "share/man/man1/wiremul.1"],
        capture_output=True,
        text=True,
        env=os.environ | {"MANWIDTH": "300", "LC_ALL": "C.UTF-8"},
    )
    assert shown.stderr == ""
    sections = {part.split("\n")[0]: part for part in re.split(r"^   (?=wiremul)", shown.stdout, flags=re.M)}
    commands = [[]]
    for command in commands:
        options, _, verbs = wiremul.run(*command, "--help").stdout.partition("Subcommands:")
        verbs = re.findall(r"^  ([a-z]\S*)", verbs, re.M)
        flags = ",".join(re.findall(r"^  (-[-\w,]+)", options, re.M)).split(",")
        assert complete(prefix, *command, "") == verbs
        assert sorted(complete(prefix, *command, "-")) == sorted(flags)
        assert all(flag in sections[" ".join(["wiremul", *command])] for flag in flags)
        commands += [[*command, verb] for verb in verbs]
    assert ["doctor"] in commands


def test_completion_offers_choices_and_leaves_files_to_bash(prefix):
    assert complete(prefix, "generate", "--precision", "f") == ["fast", "fine"]
    assert complete(prefix, "generate", "--config", "") == []


def test_the_example_configuration_is_valid_with_and_without_its_comments(wiremul, root, examples, tmp_path):
    example = next(root.rglob("etc/wiremul/wiremul.toml"))
    uncommented = tmp_path / "all.toml"
    uncommented.write_text(re.sub(r"^#(?=\S)", "", example.read_text(), flags=re.M))
    for config in (example, uncommented):
        wiremul.run(
            "matmul", examples / "paper_w.npy", examples / "paper_x.npy", "--dry-run", "--config", config
        )


def test_installing_again_keeps_an_edited_configuration(tmp_path):
    install(tmp_path)
    config = next(tmp_path.rglob("etc/wiremul/wiremul.toml"))
    config.write_text("# mine\n")
    install(tmp_path)
    assert config.read_text() == "# mine\n"
