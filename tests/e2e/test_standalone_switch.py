"""A host with virtual NICs drives soft switches that it did not start, as it would a lab's."""

import shutil

import pytest
from conftest import BUILD, Program
from standalone_switch import CHAIN_OF_TWO, ONE_SWITCH, running_switch, standalone_lab, write_key
from workloads import Product, settings


@pytest.mark.parametrize("cables", [ONE_SWITCH, CHAIN_OF_TWO], ids=["one switch", "chain"])
def test_repeated_runs_in_both_modes_give_the_same_bits(logits, tmp_path, cables):
    with standalone_lab(tmp_path, cables) as lab:
        for mode, readout in [("threads", "forward"), ("processes", "forward"), ("processes", "mirror")]:
            report = logits.check("--config", lab.config, *settings("pipeline", mode=mode, readout=readout))
            assert (report["mode"], report["resends"]) == (mode, 0)


def test_loss_on_a_trunk_is_made_good_and_located(wiremul, tmp_path):
    product = Product.random(tmp_path, 50, 50)
    faults = {"sw2": {"faulty_port": "sw2:et-0/0/100", "drop_frame": 70}}
    with standalone_lab(tmp_path, CHAIN_OF_TWO, soft_switch=faults) as lab:
        message = wiremul.run(*product.command, "--config", lab.config).stderr
        assert "lost 1 of" in message and "between sw1:et-0/0/100 and sw2:et-0/0/100" in message
        product.check(wiremul, "--config", lab.config, "--readout", "counters")


def test_the_example_files_work_together(wiremul, examples, tmp_path):
    for name in ["standalone-switch.toml", "standalone-host.toml"]:
        text = (examples / name).read_text().replace("socket=", f"socket={tmp_path}/")
        (tmp_path / name).write_text(text.replace("port = 8300", "port = 0"))
    key = write_key(tmp_path / "key")
    with running_switch(tmp_path / "standalone-switch.toml", "sw1", key) as switch:
        (tmp_path / "known_hosts").write_text(switch.known_host)
        host = tmp_path / "standalone-host.toml"
        host.write_text(host.read_text().replace("port = 0", f"port = {switch.port}"))
        Product.random(tmp_path, 5, 5).check(wiremul, "--config", host)


def test_a_switch_refuses_a_faulty_port_that_it_lacks(examples, tmp_path):
    write_key(tmp_path / "key")
    config = shutil.copy(examples / "standalone-switch.toml", tmp_path)
    with open(config, "a") as file:
        file.write('[soft_switch]\nfaulty_port = "sw1:et-0/0/1"\n')
    assert "no cabled switch port" in Program(BUILD / "wiremul-switch").refusal("--config", config)
