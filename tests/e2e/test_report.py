import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

HOSTILE = '</script><!-- <img src="x"> & é'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        if self.lasttag != "script":
            self.text += text
        elif text.strip():
            self.data = json.loads(text)


def fields_of(value, path=""):
    """Each leaf's path and type."""
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields_of(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, f"{path}[]")}
    return {(path, type(value))}


def assert_adds_up(data):
    for key in ("frames", "bytes", "resends"):
        assert (
            sum(cost[key] for cost in data["operations"]) == data["timeline"][-1][key] == data["result"][key]
        )
        assert [point[key] for point in data["timeline"]] == sorted(point[key] for point in data["timeline"])
    assert 0 < sum(cost["seconds"] for cost in data["operations"]) <= data["timeline"][-1]["seconds"]
    assert len(data["timeline"]) <= 256


@pytest.fixture(scope="module")
def generated(wiremul, tiny_gpt2, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    model = shutil.copytree(tiny_gpt2, folder / "<img>")
    path = folder / "run.HTML"
    result = wiremul.json("generate", "-m", f"{model}/", "-p", HOSTILE, "-n", 2, "--report", path)
    return result, Page(path), path


def test_a_page_holds_the_result_and_where_its_frames_went(generated, tiny_gpt2):
    result, page, _ = generated
    assert page.data["result"] == result
    assert_adds_up(page.data)
    layers = json.loads((tiny_gpt2 / "config.json").read_text())["n_layer"]
    assert {cost["layer"] for cost in page.data["operations"]} == {None, *range(layers)}
    assert all(cost["operation"] in page.text for cost in page.data["operations"])


def test_a_page_stands_alone_and_keeps_text_as_text(generated):
    _, page, path = generated
    assert HOSTILE in page.text and page.data["prompt"] == HOSTILE and page.data["model"] == "<img>"
    assert page.tags.count("script") == 1 and "svg" in page.tags and "img" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert "url(" not in path.read_text() and str(path.parent) not in path.read_text()


def test_every_field_of_version_1_is_still_there(generated):
    sample = json.loads((Path(__file__).parent / "report-v1.json").read_text())
    data = generated[1].data
    assert (data["format"], data["version"]) == (sample["format"], sample["version"]) == ("wiremul-report", 1)
    assert fields_of(sample) <= fields_of(data)


def test_perplexity_reports_resends_as_json(wiremul, tiny_gpt2, tmp_path):
    (tmp_path / "text").write_text("the cat sat on the mat")
    lossy = ["--set", "soft_switch.drop=1e-4", "--verify"]
    wiremul.run(
        "perplexity", "-m", tiny_gpt2, "-f", tmp_path / "text", *lossy, "--report", tmp_path / "r.json"
    )
    data = json.loads((tmp_path / "r.json").read_text())
    assert_adds_up(data)
    assert (
        data["command"] == "perplexity" and data["result"]["perplexity"] > 1 and data["result"]["resends"] > 0
    )


@pytest.fixture
def product(examples):
    return ["matmul", examples / "paper_w.npy", examples / "paper_x.npy", "--explain"]


def test_a_lab_is_drawn_without_its_logins(wiremul, product, examples, tmp_path):
    wiremul.run(*product, "--config", examples / "paper-lab.toml", "--soft", "--report", tmp_path / "r.html")
    data = Page(tmp_path / "r.html").data
    assert_adds_up(data)
    assert [set(switch) for switch in data["topology"]["switches"]] == [{"name", "kind"}] * 2
    assert len(data["topology"]["cables"]) == 4


def test_a_bad_name_is_refused_and_a_failed_run_keeps_the_old_report(wiremul, product, tmp_path):
    old = tmp_path / "old.html"
    old.write_text("kept")
    assert ".html or .json" in wiremul.refusal(*product, "--report", tmp_path / "r.txt")
    assert "cannot write" in wiremul.refusal(*product, "--report", tmp_path / "missing/r.html")
    assert "--dry-run" in wiremul.refusal(*product[:3], "--report", old, "--dry-run")
    wiremul.refusal(*product, "--report", old, "--set", "pipeline.cpus=[1023]")
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "kept"
