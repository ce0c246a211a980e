"""Every readout gives the same bits, on one switch, in a snake and in parallel."""

import json
import re

import pytest
from workloads import Product, settings

READOUTS = ["forward", "mirror", "counters"]


@pytest.fixture
def labs(examples):
    one, two = (["--config", examples / name, "--soft"] for name in ("one-switch.toml", "paper-lab.toml"))
    return {"one": one, "snake": two, "parallel": [*two, *settings("network", arrangement="parallel")]}


@pytest.mark.parametrize("lab", ["one", "snake", "parallel"])
@pytest.mark.parametrize("readout", READOUTS)
class TestTheSameBits:
    def test_logits(self, logits, labs, lab, readout):
        assert logits.check(*labs[lab], "--readout", readout)["readout"] == readout

    @pytest.mark.parametrize("encoding", ["length", "count"])
    def test_matmul(self, wiremul, tmp_path, labs, lab, readout, encoding):
        # More outputs than the banks hold, so that counters are used again.
        options = ["--readout", readout, "--encoding", encoding, *settings("network", tcam_terms=200)]
        Product.random(tmp_path, 450, 8, largest=20).check(wiremul, *labs[lab], *options)


@pytest.mark.parametrize("lab", ["snake", "parallel"])
@pytest.mark.parametrize("encoding", ["length", "count"])
def test_counters_recover_from_loss(wiremul, tmp_path, labs, lab, encoding):
    product = Product.random(tmp_path, 200, 64, largest=2)
    faults = settings("soft_switch", drop=0.0005, duplicate=0.0005)
    report = product.check(wiremul, *labs[lab], "--readout", "counters", "--encoding", encoding, *faults)
    assert report["resends"] > 0


def test_counters_fail_when_the_link_goes_down(wiremul, tmp_path):
    product = Product.random(tmp_path, 200, 200)
    faults = [*settings("soft_switch", link_down_after=20000), *settings("network", tcam_terms=100)]
    assert (
        "the link is down" in wiremul.run(*product.command, "--readout", "counters", *faults, status=1).stderr
    )
    assert not product.output.exists()


@pytest.mark.parametrize("readout", ["forward", "mirror"])
@pytest.mark.parametrize(
    ("port", "hop"),
    [("sw1:et-0/0/96", "nic0 and sw1:et-0/0/96"), ("sw2:et-0/0/100", "sw1:et-0/0/100 and sw2:et-0/0/100")],
)
def test_the_audit_names_the_hop(wiremul, tmp_path, labs, readout, port, hop):
    product = Product.random(tmp_path, 200, 200)
    faults = settings("soft_switch", drop=0.0005, faulty_port=port)
    log = wiremul.run(*product.command, *labs["snake"], "--readout", readout, *faults).stderr
    assert set(re.findall(r"\d+ of \d+ between (\S+ and [^\s;,]+)", log)) == {hop}


@pytest.mark.parametrize("lab", ["one", "snake", "parallel"])
def test_a_dry_run_counts_the_reads_of_a_run(wiremul, logits, labs, lab):
    options = [*labs[lab], "--readout", "counters", "--offload", "matmul"]
    estimate = wiremul.json(*logits.command, *options, "--dry-run")
    done = wiremul.run(*logits.command, *options, "--json", "--verbose")
    first_reads = json.loads(done.stdout)["counter_reads"] - done.stderr.count("was a repeat")
    # A run's head has one more output, its mean row, which can take one more read.
    assert first_reads - estimate["counter_reads"] in (0, 1)
