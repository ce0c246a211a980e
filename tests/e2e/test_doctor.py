"""The command around the checks. tests/unit/doctor tries each check on a made-up /sys and /proc."""

import json
import socket

from test_ncclient import known_host  # noqa: F401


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


def test_it_reads_a_switch_and_leaves_it_as_it_was(wiremul, tmp_path, known_host):  # noqa: F811
    (tmp_path / "known_hosts").write_text(known_host)
    port = known_host.split()[0].rpartition(":")[2]
    config = lab(
        tmp_path, 'vdev = "net_null0"', f'port = {port}\nidentity_file = "key"\nknown_hosts = "known_hosts"'
    )
    first, second = (
        [
            one["text"]
            for one in wiremul.json("doctor", "--config", config)["findings"]
            if one["check"] == "switch"
        ]
        for _ in range(2)
    )
    assert "logged in" in first[0] and "will commit" in first[-1]
    assert second == first
