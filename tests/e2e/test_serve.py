"""`wiremul serve`, through the official openai client and through plain HTTP."""

import gzip
import io
import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import openai
import pytest
from conftest import REPOSITORY
from mock_hub import REPOSITORY as HUB_NAME
from mock_hub import MockHub
from running_service import RunningService, read_reply, wait_for

COMPLETIONS = "/v1/completions"
MATMUL = "/v1/matmul"
PROMPT = "the café in the town"
SHORT = {"prompt": "a", "max_tokens": 2}
# At this rate, each of these takes several minutes.
SLOW = "--set=pipeline.max_mpps=2"
LONG_PROMPT = {"prompt": [[97] * 120] * 64, "max_tokens": 1}
LONG_ANSWER = {"prompt": ["a"] * 64, "max_tokens": 120}
KEY = "s3cret-Key"

# The client marks OpenAI's own completions endpoint so.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")


@pytest.fixture(scope="module")
def start(wiremul, tiny_gpt2):
    def started(*arguments, **environment):
        return RunningService(wiremul.path, ["--model", tiny_gpt2, *arguments], os.environ | environment)

    return started


@pytest.fixture(scope="module")
def service(start):
    with start("--set=serve.max_body_mb=1") as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture(scope="module")
def slow(start):
    with start(SLOW, "--set=serve.max_queue=2") as running:
        yield running


def client_of(service, key="unused"):
    return openai.OpenAI(base_url=service.url + "/v1", api_key=key, max_retries=0)


@pytest.fixture(scope="module")
def complete(service, tiny_gpt2):
    with client_of(service) as client:
        common = {"model": tiny_gpt2.name, "prompt": PROMPT, "extra_body": {"return_token_ids": True}}
        yield lambda **options: client.completions.create(**(common | options))


@pytest.fixture(scope="module")
def generate(wiremul, tiny_gpt2):
    return lambda *arguments: wiremul.json("generate", "-m", tiny_gpt2, "-p", PROMPT, *arguments)


@pytest.fixture(scope="module")
def greedy(generate):
    return generate("-n", 16)


def error_of(reply, status):
    assert reply.status == status, reply.body
    error = reply.json()["error"]
    assert set(error) == {"message", "type", "param", "code"}
    return error


def wait_for_load(service, running, waiting=0):
    names = "wiremul_requests_running", "wiremul_requests_waiting"
    wait_for(lambda: [service.metric(name) for name in names] == [running, waiting], 30)


def test_a_completion_equals_generate(complete, greedy):
    for prompt in PROMPT, greedy["prompt_tokens"]:
        result = complete(prompt=prompt)
        (choice,) = result.choices
        assert (choice.text, choice.token_ids) == (greedy["text"], greedy["tokens"])
        assert (choice.finish_reason, choice.logprobs) == ("stop", None)  # The end token.
        assert result.usage.prompt_tokens == len(greedy["prompt_tokens"])
        assert result.usage.completion_tokens == len(greedy["tokens"])


def test_sampling_equals_generate(complete, generate, greedy):
    expected = generate("-n", 16, "--temperature", 1.5, "--top-p", 0.9, "--seed", 7)["tokens"]
    assert complete(temperature=1.5, top_p=0.9, seed=7).choices[0].token_ids == expected != greedy["tokens"]


def test_a_stream_adds_up_to_the_whole_and_ends_with_usage(complete):
    options = {"logprobs": 2, "echo": True, "temperature": 2, "seed": 1}
    whole = complete(**options)
    *chunks, last = complete(**options, stream=True, stream_options={"include_usage": True})
    choices = [chunk.choices[0] for chunk in chunks]
    assert "".join(choice.text for choice in choices) == whole.choices[0].text
    assert [choice.finish_reason for choice in choices] == [None] * 16 + ["length"]
    for field, expected in whole.choices[0].logprobs:
        assert [item for choice in choices[:-1] for item in getattr(choice.logprobs, field)] == expected
    assert (last.choices, last.usage) == ([], whole.usage)


def test_each_prompt_gets_a_choice(complete):
    choices = complete(prompt=["a", PROMPT], max_tokens=3).choices
    assert [choice.index for choice in choices] == [0, 1]
    assert [choice.text for choice in choices] == [
        complete(prompt=prompt, max_tokens=3).choices[0].text for prompt in ("a", PROMPT)
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_stop_strings_are_found_across_tokens(complete, stream):
    def run(**options):
        result = complete(temperature=2, seed=3, max_tokens=12, stream=stream, **options)
        choices = [chunk.choices[0] for chunk in result] if stream else result.choices
        return "".join(choice.text for choice in choices), choices[-1].finish_reason

    text, reason = run()
    stop = text[4:9]  # Longer than any token.
    assert run(stop=stop) == (text[: text.index(stop)], "stop")
    assert run(stop=[text[2:5] + "never", stop, text[:3] + "never"]) == (text[: text.index(stop)], "stop")
    assert run(stop=text[-2:] + "never") == (text, reason)


def test_a_full_context_ends_the_completion(complete):
    result = complete(prompt=[97] * 127, max_tokens=1000)
    assert (result.usage.completion_tokens, result.choices[0].finish_reason) == (2, "length")


def test_logprobs_are_those_of_the_logits(complete, wiremul, tiny_gpt2, tmp_path):
    text = "the café in the town is not on the map, and never was"  # More than one batch.
    (tmp_path / "text").write_text(text)
    scored = wiremul.json("perplexity", "-m", tiny_gpt2, "-f", "text", "--logits", "out.npy", cwd=tmp_path)
    logits = np.load(tmp_path / "out.npy").astype(np.float64)
    expected = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    (choice,) = complete(prompt=text, max_tokens=1, echo=True, logprobs=3).choices
    logprobs = choice.logprobs
    tokens = scored["tokens"] + choice.token_ids
    assert choice.text.startswith(text)
    assert logprobs.token_logprobs[0] is None
    assert logprobs.token_logprobs[1:] == pytest.approx(expected[range(len(logits)), tokens[1:]], abs=1e-9)
    for best, row in zip(logprobs.top_logprobs[1:], expected, strict=True):
        assert sorted(best.values())[-3:] == pytest.approx(np.sort(row)[-3:], abs=1e-9)
    assert "bytes:\\xc3" in logprobs.tokens
    for token, offset in zip(logprobs.tokens, logprobs.text_offset, strict=True):
        assert token.startswith("bytes:") or choice.text[offset:].startswith(token)

    (only_prompt,) = complete(prompt=text, max_tokens=0, echo=True, logprobs=0).choices
    assert (only_prompt.text, only_prompt.logprobs.token_logprobs) == (text, logprobs.token_logprobs[:-1])
    (only_new,) = complete(prompt=text, max_tokens=1, logprobs=0).choices
    assert only_new.logprobs.token_logprobs == logprobs.token_logprobs[-1:]
    assert only_new.logprobs.text_offset == [len(text)]


def test_models(service, complete, tiny_gpt2):
    with client_of(service) as client:
        assert [model.id for model in client.models.list()] == [str(tiny_gpt2)]
        assert client.models.retrieve(str(tiny_gpt2)).max_model_len == 128
    with pytest.raises(openai.NotFoundError, match=tiny_gpt2.name):
        complete(model="another")


def test_neutral_values_are_accepted(complete, greedy):
    neutral = {"n": 1, "best_of": 1, "frequency_penalty": 0.0, "presence_penalty": 0, "logit_bias": {}}
    assert complete(**neutral, suffix=None, user="me", stop=[], top_p=1).choices[0].text == greedy["text"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", [2]),
        ("best_of", [2]),
        ("frequency_penalty", [0.5]),
        ("presence_penalty", [-1]),
        ("logit_bias", [{"1": 5}]),
        ("suffix", ["x"]),
        ("max_token", [5]),
        ("prompt", [None, "", [], 5, [-1], [10**6], [1.5], [1, "a"], ["a", [[1]]], "z" * 129, ["a"] * 65]),
        ("max_tokens", [-1, 1.5, "5", 2**64]),
        ("temperature", [-1, "hot"]),
        ("top_p", [1.5]),
        ("seed", [1.5, 2**64]),
        ("logprobs", [21, True]),
        ("stop", ["", [1], {"a": "b"}, ["x"] * 65, "x" * 1025, 5]),
        ("stream", ["yes"]),
        ("stream_options", [5]),
    ],
)
def test_a_parameter_that_is_not_honoured_is_refused_by_name(service, name, values):
    for value in values:
        error = error_of(service.ask(COMPLETIONS, SHORT | {name: value}), 400)
        assert error["param"] == name
        assert name in error["message"]


def test_bad_bodies_and_addresses_are_refused(service):
    for path in COMPLETIONS, MATMUL:
        for body in b"", b"{", b"[]", b'{"prompt": "\xff"}', b'{"prompt": "\\ud800"}', b'{"w": 1e999}':
            error_of(service.ask(path, body), 400)
        assert "levels deep" in error_of(service.ask(path, b"[" * 500_000), 400)["message"]
        error_of(service.ask(path), 405)
    error_of(service.ask("/v1/chat/completions", SHORT), 404)
    error_of(service.ask("/" + "a" * 8000, SHORT), 404)
    form = b"--x\r\nContent-Disposition: form-data; name=" + b"a" * 500_000 + b"\r\n\r\n--x--\r\n"
    error_of(service.ask(MATMUL, form, {"Content-Type": "multipart/form-data; boundary=x"}), 400)
    assert service.ask("/healthz", headers={"Range": "bytes=" + "0-1," * 2000 + "0-1"}).json() == {
        "status": "ok"
    }


def test_the_size_of_a_request_is_bounded(service):
    padded = json.dumps(SHORT).encode().ljust(1 << 20)
    assert service.ask(COMPLETIONS, padded).status == 200
    error_of(service.ask(COMPLETIONS, padded + b" "), 413)
    error_of(service.ask(COMPLETIONS, padded * 8), 413)
    error_of(service.ask(COMPLETIONS, iter([padded, b" "])), 413)
    error_of(service.ask(COMPLETIONS, gzip.compress(padded * 8), {"Content-Encoding": "gzip"}), 413)
    error_of(service.ask("/healthz", headers={f"X-{n}": "a" * 1000 for n in range(90)}), 400)


def test_an_unread_body_is_not_taken_for_a_request(service):
    inner = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
    outer = f"POST {COMPLETIONS} HTTP/1.1\r\nOrigin: null\r\nContent-Length: {len(inner)}\r\n\r\n"
    with socket.create_connection((service.host, service.port)) as connection:
        connection.sendall(outer.encode() + inner)
        with connection.makefile("rb") as stream:
            replies = stream.read()
    assert replies.startswith(b"HTTP/1.1 403")
    assert replies.count(b"HTTP/1.1") == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Host": "example.com:8000"},
        {"Host": "127.0.0.1.example.com", "Origin": "http://127.0.0.1.example.com"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_foreign_web_pages_are_refused(service, headers):
    error_of(service.ask(COMPLETIONS, SHORT, headers), 403)
    error_of(service.ask("/metrics", headers=headers), 403)


def test_a_browser_may_open_the_service_itself(service):
    for headers in (
        {"Sec-Fetch-Site": "none", "Host": "LocalHost:1"},
        {"Origin": service.url},
        {"Host": "[::1]:1"},
    ):
        assert service.ask("/metrics", headers=headers).status == 200


def npy_files(*arrays):
    files = io.BytesIO()
    for array in arrays:
        np.save(files, array)
    return files.getvalue()


def test_matmul_is_exact(service):
    random = np.random.default_rng(0)
    w, x = random.integers(-(2**28), 2**28, (5, 7)), random.integers(-(2**28), 2**28, (7, 3))
    for left, right in (w, x), (w, x[:, 0]), (w[0], x[:, 0]):
        result = service.ask(MATMUL, {"w": left.tolist(), "x": right.tolist()}).json()
        assert (result["y"], result["dtype"]) == ((left @ right).tolist(), "int64")
    for _ in range(80):  # Each stages W in a shared region, of which there are few.
        y = np.load(io.BytesIO(service.ask(MATMUL, npy_files(w.astype(np.int32), x)).body))
        assert y.dtype == np.int64
        assert np.array_equal(y, w @ x)
        w += 1


def test_matmul_bounds_its_error_for_floats(service):
    w, x = np.random.default_rng(0).normal(size=(2, 6, 6))
    result = service.ask(MATMUL, {"w": w.tolist(), "x": x.tolist()}).json()
    assert np.abs(result["y"] - w @ x).max() <= result["error_bound"] < 0.1


def test_matmul_refuses_what_it_cannot_do(service):
    one = np.ones((1, 1), np.int8)
    for body, cause in [
        ({"w": [[1, 2], [3]], "x": [1, 2]}, "one length"),
        ({"w": [[1, 2]], "x": [1]}, "shape"),
        ({"w": [[1]]}, "x is missing"),
        ({"w": [[2**64]], "x": [1]}, "int64"),
        ({"w": [[2**62]], "x": [4]}, "int64"),
        (npy_files(one), "after W"),
        (npy_files(one, one)[:-1], "truncated"),
    ]:
        assert cause in error_of(service.ask(MATMUL, body), 400)["message"]
    error_of(service.ask(MATMUL, npy_files(one.repeat(1000, 0), one.repeat(1000, 1))), 413)


def test_concurrent_clients_get_their_own_answers(service):
    def ask(seed):
        return service.ask(COMPLETIONS, SHORT | {"temperature": 2, "seed": seed}).json()["choices"]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(16))) == [ask(seed) for seed in range(16)]


def test_metrics_count_the_work_and_pass_promtool(service, greedy):
    names = [
        f'wiremul_requests_total{{code="200",endpoint="{COMPLETIONS}"}}',
        "wiremul_prompt_tokens_total",
        "wiremul_generated_tokens_total",
        "wiremul_frames_total",
    ]
    wait_for_load(service, 0)
    before = np.array([service.metric(name) for name in names])
    service.ask(COMPLETIONS, {"prompt": PROMPT})
    growth = [service.metric(name) for name in names] - before
    assert growth.tolist() == [1, len(greedy["prompt_tokens"]), len(greedy["tokens"]), greedy["frames"]]
    assert service.metric("wiremul_free_mbufs") > 0
    assert service.metric("process_resident_memory_bytes") > 0
    subprocess.run(["promtool", "check", "metrics"], input=service.ask("/metrics").body, check=True)


def test_an_idle_service_uses_under_two_percent_of_a_core(service):
    before = service.cpu_seconds()
    time.sleep(4)
    assert service.cpu_seconds() - before < 0.02 * 4


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("work", [LONG_PROMPT, LONG_ANSWER], ids=["prompt", "answer"])
def test_hanging_up_cancels_running_work(slow, service, work, stream):
    frames = slow.metric("wiremul_frames_total")
    tokens = slow.metric("wiremul_generated_tokens_total")
    connection = slow.send(COMPLETIONS, work | {"stream": stream})
    wait_for(lambda: slow.metric("wiremul_frames_total") > frames + 300_000)
    connection.close()
    wait_for_load(slow, 0)
    assert (slow.metric("wiremul_generated_tokens_total") == tokens) == (work is LONG_PROMPT)
    exact = SHORT | {"logprobs": 5}
    assert slow.ask(COMPLETIONS, exact).json()["choices"] == service.ask(COMPLETIONS, exact).json()["choices"]


def test_the_queue_is_bounded_and_hanging_up_leaves_it(slow):
    started = slow.metric("wiremul_queue_wait_seconds_count")
    running = slow.send(COMPLETIONS, LONG_ANSWER)
    wait_for_load(slow, 1)
    waiting = [slow.send(COMPLETIONS, SHORT | {"stream": stream}) for stream in (False, True)]
    wait_for_load(slow, 1, 2)
    refusal = slow.ask(COMPLETIONS, SHORT)
    assert error_of(refusal, 429)["code"] == "queue_full"
    assert refusal.headers["Retry-After"]
    assert slow.ask("/healthz").status == 200

    for connection in waiting:
        connection.close()
    wait_for_load(slow, 1, 0)
    patient = slow.send(COMPLETIONS, SHORT)
    running.close()
    assert read_reply(patient).status == 200
    assert slow.metric("wiremul_queue_wait_seconds_count") == started + 2


def errors_of_requests_in_hand(service, disturb):
    running = service.send(COMPLETIONS, LONG_ANSWER | {"stream": True})
    wait_for_load(service, 1)
    waiting = service.send(COMPLETIONS, SHORT)
    wait_for_load(service, 1, 1)
    disturb()
    return json.loads(read_reply(running).events()[-1])["error"], error_of(read_reply(waiting), 503)


def worker_of(service, name):
    workers = [process for process in service.processes() if process.name() == name]
    if not workers:
        pytest.skip("workers are processes only with hugepages")
    return workers[0]


def test_sigterm_answers_the_requests_in_hand_and_exits_0(start):
    with start(SLOW) as service, socket.create_connection((service.host, service.port)):
        for error in errors_of_requests_in_hand(service, service.process.terminate):
            assert error["code"] == "stopping"
        assert service.process.wait(30) == 0


def test_a_dead_worker_fails_the_requests_in_hand_and_exits_1(start):
    with start(SLOW) as service:
        for error in errors_of_requests_in_hand(service, worker_of(service, "wiremul-tx").kill):
            assert error["code"] == "pipeline_failed"
            assert "wiremul-tx" in error["message"]
        assert service.process.wait(30) == 1


def test_a_worker_that_dies_while_idle_is_noticed(start):
    with start() as service:
        worker_of(service, "wiremul-planner").kill()
        assert service.process.wait(10) == 1
        assert "wiremul-planner" in service.log()


def test_a_dead_link_fails_the_request_and_exits_1(start):
    with start("--set=soft_switch.link_down_after=100000") as service:
        assert "link is down" in error_of(service.ask(COMPLETIONS, {"prompt": PROMPT}), 503)["message"]
        assert service.process.wait(30) == 1


def test_one_file_configures_the_service_and_the_command_line(wiremul, tiny_gpt2, tmp_path):
    (tmp_path / "model").symlink_to(tiny_gpt2)
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf" + KEY.encode() + b"\r\n")
    config = tmp_path / "wiremul.toml"
    config.write_text(
        '[model]\nname = "./model"\nprecision = "fine"\ncontext = 4\n[serve]\napi_key_file = "key"\n'
    )
    expected = wiremul.json("generate", "--config", config, "-p", "ab")
    assert (expected["precision"], expected["stop"]) == ("fine", "context")
    flags = ["--precision", "fast", "--context", 8, "-n", 5, "--dry-run"]
    assert wiremul.json("generate", "--config", config, "-p", "ab", *flags)["precision"] == "fast"
    assert wiremul.json("tokenize", "--config", config, "-f", config)["tokens"]

    with RunningService(wiremul.path, ["--config", config, "-v"]) as service:
        with client_of(service, KEY) as client:
            assert client.completions.create(model="model", prompt="ab").choices[0].text == expected["text"]
        with client_of(service, KEY[:-1]) as client, pytest.raises(openai.AuthenticationError):
            client.models.list()
        error_of(service.ask(COMPLETIONS, SHORT), 401)
        error_of(service.ask("/metrics"), 401)
        assert service.ask("/healthz").status == 200
        assert KEY[:-1] not in service.log()


def test_bad_settings_are_refused(wiremul, tiny_gpt2, service, tmp_path):
    serve = ["serve", "--model", tiny_gpt2]
    for listen in "8000", "localhost:", "localhost:65536", "::1:80":
        assert "HOST:PORT" in wiremul.refusal(*serve, "--listen", listen)
    (tmp_path / "bad.toml").write_text('[serve]\nlisten = "localhost"\n')
    assert "bad.toml:2" in wiremul.refusal(*serve, "--config", tmp_path / "bad.toml")
    (tmp_path / "key").write_text("\n")
    assert "API key" in wiremul.refusal(*serve, "--api-key-file", tmp_path / "key")
    assert "model.name" in wiremul.refusal("serve")
    assert "in use" in wiremul.run(*serve, "--listen", f"127.0.0.1:{service.port}", status=1).stderr


IN_NAMESPACE = f"""
import os, subprocess, sys
from running_service import RunningService

subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
program, model = sys.argv[1:]
arguments = ["--model", model, "--mode", "threads", "--listen"]
for address in "0.0.0.0:0", "[::]:0", "192.0.2.1:0":
    done = subprocess.run([program, "serve", *arguments, address], capture_output=True, timeout=60)
    assert done.returncode == 2 and b"needs an API key" in done.stderr, done.stderr
os.environ["WIREMUL_API_KEY"] = "{KEY}"
with RunningService(program, [*arguments, "192.0.2.1:0"]) as service:
    for key, status in ("{KEY}", 200), ("wrong", 401):
        assert service.ask("{COMPLETIONS}", {SHORT}, {{"Authorization": "Bearer " + key}}).status == status
"""


def test_any_address_but_loopback_needs_a_key(wiremul, tiny_gpt2):
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() != 0 else [])]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("this user cannot make a network namespace")
    command = [*unshare, sys.executable, "-c", IN_NAMESPACE, wiremul.path, tiny_gpt2]
    subprocess.run(command, cwd=REPOSITORY / "scripts", check=True)


def test_systemd_hears_of_the_download_readiness_and_health(wiremul, tiny_gpt2, tmp_path):
    heard = []

    def listen():
        with suppress(OSError):
            while message := inbox.recv(4096).decode():
                heard.append(message)

    def wait_for_watchdog():
        count = heard.count("WATCHDOG=1")
        wait_for(lambda: heard.count("WATCHDOG=1") > count + 2, 20)

    hub = MockHub({file.name: file.read_bytes() for file in tiny_gpt2.iterdir()})
    settings = {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "400000", "HF_ENDPOINT": hub.url}
    settings |= {"HOME": str(tmp_path)} | {k: v for k, v in os.environ.items() if k.endswith("SAN_OPTIONS")}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as inbox, ThreadPoolExecutor() as pool:
        inbox.bind(settings["NOTIFY_SOCKET"])
        pool.submit(listen)
        try:
            with RunningService(wiremul.path, ["--model", HUB_NAME, SLOW], settings) as service:
                wait_for_watchdog()
                connection = service.send(COMPLETIONS, LONG_PROMPT)
                wait_for_load(service, 1)
                wait_for_watchdog()
                connection.close()
            wait_for(lambda: heard[-1].startswith("STOPPING=1\n"))
        finally:
            inbox.shutdown(socket.SHUT_RDWR)
            hub.close()
    ready = heard.index(f"READY=1\nSTATUS=serving {HUB_NAME} on {service.url}")
    assert any(message.startswith("EXTEND_TIMEOUT_USEC=") for message in heard[:ready])
    assert "WATCHDOG=1" not in heard[:ready]


def test_a_short_soak(wiremul, tiny_gpt2):
    options = ["--wiremul", wiremul.path, "--model", tiny_gpt2, "--minutes=0.04", "--cases=4", "--samples=1"]
    subprocess.run([sys.executable, REPOSITORY / "scripts/soak.py", *options, "--clients=4"], check=True)
