"""The command around the checks. tests/unit/doctor tries each check on a made-up /sys and /proc."""

import json
import socket

from standalone_switch import standalone_lab


def lab(tmp_path, nic, switch):
    path = tmp_path / "lab.toml"
    path.write_text(
        f'[pipeline]\nreadout = "counters"\n[[nic]]\nname = "nic0"\n{nic}\n'
        f'[[switch]]\nname = "sw1"\nhost = "127.0.0.1"\nuser = "ann"\n{switch}\n'
        '[[cable]]\nfrom = "nic0"\nto = "sw1:et-0/0/96"\n'
    )
    return path


def test_the_default_configuration_has_no_problem(wiremul):
    report = wiremul.json("doctor")
    assert report["problems"] == 0
    assert {"hugepages", "governor", "isolation", "limits", "switch"} <= {
        finding["check"] for finding in report["findings"]
    }


def test_problems_fail_the_command_and_come_with_fixes(wiremul, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        config = lab(tmp_path, 'pci = "ffff:ff:1f.7"', f"port = {deaf.getsockname()[1]}")
        report = json.loads(wiremul.run("doctor", "--config", config, "--json", status=1).stdout)
        text = wiremul.run("doctor", "--config", config, status=1).stdout
    problems = {one["check"]: one for one in report["findings"] if one["status"] == "problem"}
    assert {"driver", "switch"} <= problems.keys()
    assert all(one["fix"] and one["text"] in text and one["fix"] in text for one in problems.values())


def test_it_reads_a_switch_and_leaves_it_as_it_was(wiremul, tmp_path):
    with standalone_lab(tmp_path) as running:
        reports = [wiremul.json("doctor", "--config", running.config) for _ in range(2)]
    first, second = (
        [one["text"] for one in report["findings"] if one["check"] == "switch"] for report in reports
    )
    assert "logged in" in first[0] and "will commit" in first[-1]
    assert second == first
