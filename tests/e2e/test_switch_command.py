"""`wiremul switch`, against soft switches that run by themselves."""

import json
import signal
import time

import pytest
from standalone_switch import CHAIN_OF_TWO, standalone_lab

PORT = "set interfaces et-0/0/96 unit 0 family ethernet-switching"
OWNERS = ["set vlans office vlan-id 10", f"{PORT} interface-mode access", f"{PORT} vlan members office"]
SMALL_TCAM = ["--set", "network.tcam_terms=40"]


def commits(switch):
    with switch.connect() as session:
        return len(session.rpc("<get-commit-information/>").xpath("//commit-history"))


def test_plan_connects_to_nothing(wiremul, examples):
    arguments = ["switch", "plan", "--config", examples / "paper-lab.toml", "--readout", "counters"]
    plan = wiremul.json(*arguments)
    assert [(one["name"], one["tcam_terms"]) for one in plan["switches"]] == [("sw1", 1280), ("sw2", 1280)]
    lines = wiremul.run(*arguments).stdout.splitlines()
    assert "1280 TCAM terms" in lines[0]
    assert [line for line in lines if line[0] != "#"] == [
        c for one in plan["switches"] for c in one["commands"]
    ]


def test_a_verb_is_needed(wiremul):
    assert "wiremul switch --help" in wiremul.refusal("switch")


def test_a_bad_flag_points_to_the_help_that_lists_the_flags(wiremul):
    assert "wiremul switch apply --help" in wiremul.refusal("switch", "apply", "--takeover")


def test_every_verb_works_without_a_configuration(wiremul):
    assert wiremul.json("switch", "apply")["switches"][0]["commands"]
    assert wiremul.json("switch", "check")["probed"]
    assert wiremul.json("switch", "counters")["switches"] == []
    assert wiremul.json("switch", "remove")["switches"] == []


def test_from_an_empty_lab_to_a_run_and_back(wiremul, examples, tmp_path):
    with standalone_lab(tmp_path, CHAIN_OF_TWO) as lab:
        config = ["--config", lab.config]
        switches = list(lab.switches.values())
        before = [(switch.committed(), commits(switch)) for switch in switches]
        missing = wiremul.json("switch", "check", *config, status=1)
        assert not missing["ok"] and not missing["probed"] and "switch apply" in missing["problems"][0]
        assert [(switch.committed(), commits(switch)) for switch in switches] == before

        applied = wiremul.json("switch", "apply", *config)["switches"]
        assert [one["commands"] for one in applied] == [one["missing"] for one in missing["switches"]]
        history = [commits(switch) for switch in switches]
        assert history[0] > before[0][1]
        assert wiremul.json("switch", "check", *config)["probed"]

        # These two need no NIC, so one that does not exist is no obstacle.
        no_nics = tmp_path / "no_nics.toml"
        no_nics.write_text(lab.config.read_text().replace("net_memif", "net_absent"))

        def counted():
            first = wiremul.json("switch", "counters", "--config", no_nics)["switches"][0]
            return sum(counter["frames"] for of in first["filters"].values() for counter in of.values())

        earlier = counted()
        operands = [examples / "paper_w.npy", examples / "paper_x.npy", "-o", tmp_path / "y.npy"]
        frames = wiremul.json("matmul", *operands, "--verify", *config)["frames"]
        assert counted() >= earlier + frames
        assert [commits(switch) for switch in switches] == history

        wiremul.run("switch", "remove", "--config", no_nics)
        assert [switch.committed() for switch in switches] == [lines for lines, _ in before]


def test_take_over_shows_the_difference_and_remove_puts_it_back(wiremul, tmp_path):
    with standalone_lab(tmp_path, configuration={"sw1": OWNERS}) as lab:
        config, switch = ["--config", lab.config], lab.switches["sw1"]
        before = switch.committed()
        assert "--take-over" in wiremul.run("switch", "apply", *config, status=1).stderr
        assert f"in the way: {OWNERS[2]}" in wiremul.run("switch", "check", *config, status=1).stdout
        assert switch.committed() == before
        assert (
            f"saved and replaced: {OWNERS[2]}"
            in wiremul.run("switch", "apply", "--take-over", *config).stdout
        )
        assert OWNERS[2] not in switch.committed()
        assert f"put back: {OWNERS[2]}" in wiremul.run("switch", "remove", *config).stdout
        assert sorted(switch.committed()) == sorted(before)


def test_a_take_over_reports_statements_that_are_not_utf8(wiremul, tmp_path):
    described = 'set interfaces et-0/0/96 unit 0 description "B{}ro"'
    with standalone_lab(tmp_path, configuration={"sw1": [*OWNERS, described.format("\udcfc")]}) as lab:
        applied = wiremul.json("switch", "apply", "--take-over", "--config", lab.config)
    assert described.format("\ufffd") in applied["switches"][0]["replaced"]


def test_check_finds_what_is_unsafe_before_anything_is_applied(wiremul, tmp_path):
    uplink = "set interfaces et-0/0/50 unit 0 family ethernet-switching"
    owners = [OWNERS[0], f"{uplink} interface-mode trunk", f"{uplink} vlan members all"]
    with standalone_lab(tmp_path, configuration={"sw1": owners}) as lab:
        history = commits(lab.switches["sw1"])
        assert "et-0/0/50" in wiremul.json("switch", "check", "--config", lab.config, status=1)["problems"][0]
        assert commits(lab.switches["sw1"]) == history


def test_a_full_check_sweeps_every_readout_and_leaves_no_trace(wiremul, tmp_path):
    with standalone_lab(tmp_path, configuration={"sw1": ['set snmp community "hush-hush"']}) as lab:
        before = lab.switches["sw1"].committed()
        replies = tmp_path / "replies.txt"
        gentle = ["--set", "pipeline.max_mpps=0.1", *SMALL_TCAM]
        found = wiremul.json(
            "switch", "check", "--full", "--save-replies", replies, "--config", lab.config, *gentle
        )
        assert sorted(found["readouts"]) == ["counters", "forward", "mirror"]
        for readout in found["readouts"].values():
            assert [limit["frame_bytes"] for limit in readout["limits"]] == [64, 512, 1514]
            assert all(limit["lossless_mpps"] > 0 for limit in readout["limits"])
        assert lab.switches["sw1"].committed() == before
        assert "<packet-count>" in replies.read_text() and "hush-hush" not in replies.read_text()


def test_a_full_check_reports_loss(wiremul):
    found = wiremul.json("switch", "check", "--full", "--set", "soft_switch.drop=0.01", *SMALL_TCAM)
    limits = [limit for readout in found["readouts"].values() for limit in readout["limits"]]
    assert len(limits) == 9 and all(limit["lost_frames"] and limit["lossless_mpps"] == 0 for limit in limits)


@pytest.mark.parametrize("verb", [["apply"], ["check", "--full"]], ids=" ".join)
def test_ctrl_c_takes_the_commit_back(wiremul, tmp_path, verb):
    # No probe gets through, which keeps the commit unconfirmed for seconds.
    with standalone_lab(tmp_path, soft_switch={"sw1": {"drop": 1.0}}) as lab:
        switch = lab.switches["sw1"]
        before = switch.committed()
        with wiremul.start("switch", *verb, "--config", lab.config) as run:
            while switch.committed() == before:
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.05)
            run.send_signal(signal.SIGINT)
            assert "interrupted" in run.stderr.read()
        assert run.returncode == 1
        assert switch.committed() == before


def test_replies_are_saved_when_the_check_fails(wiremul, tmp_path):
    with standalone_lab(tmp_path) as lab:
        replies = tmp_path / "replies.txt"
        done = wiremul.run(
            "switch", "check", "--json", "--save-replies", replies, "--config", lab.config, status=1
        )
        assert json.loads(done.stdout)["switches"][0]["model"] in replies.read_text()
