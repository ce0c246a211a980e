#!/usr/bin/env python3
"""Keeps `wiremul serve` busy while its soft switch loses frames.

Every token and log probability is checked against a run without loss. Fails on a wrong or failed answer,
if nothing was lost, or if memory or free mbufs do not stay flat.
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judges.tiny_gpt2 import write_tiny_gpt2
from running_service import Reply, RunningService, wait_for

COMPLETIONS = "/v1/completions"
WORDS = "the switch adds every term of a sum and no frame is ever trusted".split()
HANG_UP_SHARE = 0.1
MOST_GROWTH_MB = 8

Request = dict[str, Any]
Tokens = list[tuple[int, float]]


@dataclass
class Tally:
    answers: int = 0
    tokens: int = 0
    hang_ups: int = 0
    wrong: int = 0


@dataclass
class Sample:
    memory_mb: float
    free_mbufs: int


def make_request(seed: int) -> Request:
    dice = random.Random(seed)
    return {
        "prompt": " ".join(dice.choices(WORDS, k=dice.randint(1, 4))),
        "max_tokens": dice.randint(2, 12),
        "temperature": dice.choice([0, 1]),
        "seed": seed,
        "stream": dice.random() < 0.5,
        "logprobs": 0,
        "return_token_ids": True,
    }


def tokens_of(request: Request, reply: Reply) -> Tokens:
    events = reply.events() if request["stream"] else [reply.body.decode(), "[DONE]"]
    if reply.status != 200 or events[-1] != "[DONE]":
        raise RuntimeError(f"a request failed: {reply.body.decode()}")
    choices = [json.loads(event)["choices"][0] for event in events[:-1]]
    return [
        pair
        for choice in choices
        if choice["token_ids"]
        for pair in zip(choice["token_ids"], choice["logprobs"]["token_logprobs"], strict=True)
    ]


def run_client(
    service: RunningService,
    cases: list[tuple[Request, Tokens]],
    seed: int,
    think: float,
    end: threading.Event,
) -> Tally:
    dice = random.Random(seed)
    tally = Tally()
    while not end.wait(dice.uniform(0, 2 * think)):
        request, expected = dice.choice(cases)
        if dice.random() < HANG_UP_SHARE:
            connection = service.send(COMPLETIONS, request | {"max_tokens": 100})
            time.sleep(dice.uniform(0, 0.05))
            connection.close()
            tally.hang_ups += 1
            continue
        tokens = tokens_of(request, service.ask(COMPLETIONS, request))
        tally.answers += 1
        tally.tokens += len(tokens)
        tally.wrong += tokens != expected
    return tally


def take_sample(service: RunningService) -> Sample:
    """Anonymous and shared memory: the kernel may drop and reload the pages of files at any time."""
    kilobytes = sum(
        int(line.split()[1])
        for process in service.processes()
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines()
        if line.startswith(("RssAnon:", "RssShmem:"))
    )
    return Sample(kilobytes / 1024, int(service.metric("wiremul_free_mbufs")))


def soak(
    service: RunningService, cases: list[tuple[Request, Tokens]], options: argparse.Namespace
) -> list[str]:
    """Returns what went wrong."""
    samples = [take_sample(service)]
    start, cpu_before = time.monotonic(), service.cpu_seconds()
    end = threading.Event()
    with ThreadPoolExecutor(options.clients) as pool:
        clients = [
            pool.submit(run_client, service, cases, seed, options.think, end)
            for seed in range(options.clients)
        ]
        try:
            for _ in range(options.samples):
                time.sleep(60 * options.minutes / options.samples)
                samples.append(sample := take_sample(service))
                seconds = time.monotonic() - start
                print(
                    f"{seconds:6.0f} s {sample.memory_mb:8.1f} MB {sample.free_mbufs:6} free mbufs",
                    flush=True,
                )
        finally:
            end.set()
    tallies = [client.result() for client in clients]
    share = (service.cpu_seconds() - cpu_before) / (time.monotonic() - start)
    wrong = sum(tally.wrong for tally in tallies)
    resends = service.metric("wiremul_resends_total")
    growth = samples[-1].memory_mb - samples[len(samples) // 4 + 1].memory_mb  # After warming up.
    print(
        f"{sum(tally.answers for tally in tallies)} answers, {wrong} wrong, with "
        f"{sum(tally.tokens for tally in tallies)} tokens; "
        f"{sum(tally.hang_ups for tally in tallies)} hang-ups; "
        f"{service.metric('wiremul_frames_total'):.3g} frames, {resends:.0f} resends; "
        f"memory {growth:+.1f} MB after the first quarter; {share:.0%} of a core"
    )

    problems = [f"{wrong} answers were wrong"] if wrong else []
    if resends == 0:
        problems.append("no frame was lost; raise --drop")
    if growth > MOST_GROWTH_MB:
        problems.append(f"memory grew by {growth:.1f} MB")
    try:
        wait_for(lambda: take_sample(service).free_mbufs >= samples[0].free_mbufs, 10)
    except TimeoutError:
        problems.append(f"only {take_sample(service).free_mbufs} of {samples[0].free_mbufs} mbufs came back")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wiremul", type=Path, default=Path(__file__).parents[1] / "build/wiremul")
    parser.add_argument("--model", help="default: a tiny seeded GPT-2")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--think", type=float, default=0, help="mean seconds between a client's requests")
    parser.add_argument("--drop", type=float, default=1e-5, help="chance that a frame is lost")
    parser.add_argument("--cases", type=int, default=48, help="different requests")
    parser.add_argument("--samples", type=int, default=20, help="of memory and free mbufs")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        model = ["--model", options.model or write_tiny_gpt2(Path(folder))]
        with RunningService(options.wiremul, model) as clean:
            requests = map(make_request, range(options.cases))
            cases = [(request, tokens_of(request, clean.ask(COMPLETIONS, request))) for request in requests]
        settings = [f"--set=soft_switch.drop={options.drop}", f"--set=serve.max_queue={2 * options.clients}"]
        with RunningService(options.wiremul, model + settings) as lossy:
            problems = soak(lossy, cases, options)
    if problems:
        sys.exit("; ".join(problems))


if __name__ == "__main__":
    main()
