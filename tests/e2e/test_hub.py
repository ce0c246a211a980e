"""Downloads from a mock hub, by `wiremul tokenize` and, for weights, by tests/tools/resolve_model."""

import hashlib
import json
import os
import signal
import time
from pathlib import Path

import pytest
from conftest import BUILD, Program
from huggingface_hub import scan_cache_dir, snapshot_download
from mock_hub import REPOSITORY, MockHub

SIZE = 400_000
TOKENIZER = {"pre_tokenizer": {"type": "ByteLevel"}, "model": {"vocab": {"a": 0, "b": 1}, "merges": []}}
FILES = {
    "tokenizer.json": json.dumps(TOKENIZER).encode().ljust(SIZE),
    "tokenizer_config.json": b"{}",
    "config.json": b'{"model_type": "gpt2"}',
    "model.safetensors": b"weights" * SIZE,
    "pytorch_model.bin": b"unused",
}


class User:
    """Runs commands with a cache of their own and none of the caller's hub settings."""

    def __init__(self, wiremul, hub, home):
        self.wiremul = wiremul
        self.home = home
        self.cache = home / ".cache/huggingface/hub"
        self.partial = (
            self.cache / "models--owner--model/blobs" / f"{sha256(FILES['tokenizer.json'])}.incomplete"
        )
        self.environment = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        self.environment |= {"HOME": str(home), "HF_ENDPOINT": hub.url}
        (home / "text").write_text("ba")

    def start(self, model=REPOSITORY, weights=False, **environment):
        options = {"cwd": self.home, "env": self.environment | environment}
        if weights:
            return Program(BUILD / "tests/tools/resolve_model").start(model, **options)
        return self.wiremul.start("tokenize", "--model", model, "--file", "text", "--json", **options)

    def finish(self, process, status=0):
        output, self.errors = process.communicate(timeout=60)
        assert process.returncode == status, self.errors
        return output

    def tokenize(self, *args, **environment):
        assert json.loads(self.finish(self.start(*args, **environment)))["tokens"] == [1, 0]

    def resolve(self, *args, **environment):
        return Path(self.finish(self.start(*args, weights=True, **environment)).strip())

    def fails(self, status, *args, **options):
        self.finish(self.start(*args, **options), status)
        return self.errors

    def leave_partial(self, data):
        self.partial.parent.mkdir(parents=True)
        self.partial.write_bytes(data)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def hub():
    server = MockHub(dict(FILES))
    yield server
    server.close()


@pytest.fixture
def user(wiremul, hub, tmp_path):
    return User(wiremul, hub, tmp_path)


def test_downloads_only_what_is_needed_and_only_once(hub, user):
    user.tokenize()
    assert [request.path for request in hub.downloads()] == ["/tokenizer.json"]
    folder = user.resolve()
    assert contents(folder) == {name: data for name, data in FILES.items() if name != "pytorch_model.bin"}
    assert f"progress model.safetensors {7 * SIZE} {7 * SIZE}" in user.errors
    assert len(hub.downloads()) == 2
    hub.requests.clear()
    user.tokenize()
    assert (user.resolve(), user.errors, hub.requests) == (folder, "", [])


def test_sharded_weights_and_a_lost_blob(hub, user):
    shards = {"model-1.safetensors": b"1" * SIZE, "model-2.safetensors": b"2" * SIZE}
    del hub.files["model.safetensors"]
    index = json.dumps({"weight_map": dict(zip("ab", shards, strict=True))}).encode()
    hub.files |= shards | {"model.safetensors.index.json": index, "original/model.safetensors": b"unused"}
    (user.resolve() / "model-2.safetensors").resolve().unlink()
    found = contents(user.resolve())
    assert {name: data for name, data in found.items() if name.endswith(".safetensors")} == shards


def test_a_tag_picks_gguf_files(hub, user):
    split = {f"Q4_K_M/m #1-Q4_K_M-0000{i}-of-00002.gguf": bytes([i]) * SIZE for i in (1, 2)}
    hub.files = split | {"m-Q8_0.gguf": b"8", "other-Q8_0.gguf": b"o"}
    first = user.resolve(f"{REPOSITORY}:q4_k_m")
    assert first.name.endswith("00001-of-00002.gguf") and contents(first.parents[1]) == split
    assert user.resolve(f"{REPOSITORY}:Q4_K_M", HF_HUB_OFFLINE="1") == first
    for tag, reason in [(":Q2_K", "matches no"), (":Q8_0", "more than one"), ("", "holds GGUF")]:
        message = user.fails(2, REPOSITORY + tag)
        assert reason in message and f"{REPOSITORY}:other-Q8_0" in message
    assert "m #1-Q4_K_M" in user.fails(2)


@pytest.mark.parametrize(
    ("faults", "first_bytes"),
    [
        (["cut", "cut"], [0, SIZE // 2, SIZE * 3 // 4]),
        (["busy"], [0, 0]),
        (["stall"], [0, SIZE // 2]),
        (["cut", "no ranges"], [0, SIZE // 2]),
    ],
)
def test_retries_from_where_it_stopped(hub, user, faults, first_bytes):
    hub.faults = faults
    user.tokenize(HF_HUB_DOWNLOAD_TIMEOUT="2" if "stall" in faults else "30")
    assert [request.first_byte for request in hub.downloads()] == first_bytes


def test_ctrl_c_keeps_what_arrived_for_the_next_run(hub, user):
    hub.faults = ["stall"]
    process = user.start()
    assert hub.stalled.wait(30)
    while user.partial.stat().st_size < SIZE // 2:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate(timeout=20)[1] and process.returncode != 0
    user.tokenize()
    assert [request.first_byte for request in hub.downloads()] == [0, SIZE // 2]


@pytest.mark.parametrize("size", [100, SIZE, SIZE + 1])
def test_a_damaged_partial_file_is_replaced(user, size):
    user.leave_partial(b"?" * size)
    user.tokenize()


@pytest.mark.parametrize(("fault", "message"), [("corrupt", "SHA-256"), ("too long", "more than")])
def test_a_bad_download_never_enters_the_cache(hub, user, fault, message):
    hub.faults = [fault]
    assert message in user.fails(1)
    assert not user.partial.with_suffix("").exists()
    user.tokenize()


def test_two_runs_share_one_download(hub, user):
    hub.faults = ["stall"]
    first = user.start()
    assert hub.stalled.wait(30)
    second = user.start(weights=True)
    assert second.stderr.readline().startswith("waiting tokenizer.json")
    hub.release.set()
    user.finish(first)
    user.finish(second)
    assert [request.path for request in hub.downloads()] == ["/tokenizer.json", "/model.safetensors"]


@pytest.mark.parametrize("from_file", [False, True])
def test_the_token_goes_to_the_hub_alone(hub, user, from_file):
    (user.home / "token").write_bytes(b"hf_example\r\n")
    user.tokenize(
        "owner/old-name", **({"HF_HOME": str(user.home)} if from_file else {"HF_TOKEN": "hf_example"})
    )
    seen = {(request.to_storage, request.authorization) for request in hub.requests}
    assert seen == {(False, "Bearer hf_example"), (True, None)}


def test_a_token_cannot_add_a_header(hub, user):
    assert "hf_example" not in user.fails(2, HF_TOKEN="hf_example\r\nX-Other: 1")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("code", "status", "cure"), [(401, 2, "HF_TOKEN"), (403, 2, "terms"), (404, 2, "name"), (500, 1, "again")]
)
def test_refusals_name_the_cause_and_the_cure(hub, user, code, status, cure):
    hub.status = code
    message = user.fails(status, HF_TOKEN="hf_example")
    assert f"HTTP {code}" in message and cure in message and "hf_example" not in message


def test_offline_and_missing_paths_make_no_request(hub, user):
    assert "HF_HUB_OFFLINE" in user.fails(2, HF_HUB_OFFLINE="True")
    (user.home / "models").mkdir()
    for path in ("./gpt2", "missing.gguf", "models/gpt2", str(user.home / "missing")):
        assert "does not exist" in user.fails(2, path)
    (user.home / REPOSITORY).mkdir(parents=True)
    assert user.resolve() == Path(REPOSITORY)
    assert hub.requests == []


@pytest.mark.parametrize("field", ["file", "commit", "etag"])
def test_names_from_the_server_stay_in_the_cache(hub, user, field):
    hub.files["m-Q8_0.gguf"] = b"data"
    if field == "file":
        hub.files = {"../../../../escaped-Q8_0.gguf": b"data"}
    else:
        setattr(hub, field, "../../../escaped")
    message = user.fails(2 if field == "file" else 1, f"{REPOSITORY}:Q8_0")
    assert "unsafe name" in message or "no valid" in message
    assert list(user.home.rglob("*escaped*")) == []


@pytest.mark.parametrize(
    ("variable", "below"), [("HF_HUB_CACHE", ""), ("HF_HOME", "hub"), ("XDG_CACHE_HOME", "huggingface/hub")]
)
def test_huggingface_hub_reads_our_cache(user, variable, below):
    folder = user.resolve(**{variable: str(user.home / "elsewhere")})
    cache = user.home / "elsewhere" / below
    assert snapshot_download(REPOSITORY, cache_dir=cache, local_files_only=True) == str(folder)
    report = scan_cache_dir(cache)
    assert report.warnings == [] and [repository.nb_files for repository in report.repos] == [4]


def test_we_read_the_cache_of_huggingface_hub(hub, user):
    hub.files["generation_config.json"] = b"{ }"
    folder = snapshot_download(REPOSITORY, cache_dir=user.cache, endpoint=hub.url, token=False)
    hub.requests.clear()
    assert (user.resolve(), hub.requests) == (Path(folder), [])
    (user.cache / "models--owner--model").rename(user.cache / "models--gpt2")
    user.tokenize("gpt2")
    assert hub.requests == []


def test_a_copy_without_an_optional_file_is_completed_when_the_hub_answers(hub, user):
    optional = user.resolve() / "tokenizer_config.json"
    optional.unlink()
    hub.status = 503
    user.tokenize(HF_HUB_OFFLINE="1")
    user.tokenize()
    hub.status = None
    user.tokenize()
    assert optional.exists() and len(hub.downloads()) == 2
