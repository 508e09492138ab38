"""Times decode steps on Rondo and on its peers, in turn, and prints the medians."""

import argparse
import ctypes
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import llama_cpp
import numpy as np
import torch
import transformers
from rondo_decode import files
from rondo_decode.__main__ import DEFAULT_MODEL, DEFAULT_PROMPT
from rondo_decode.checkpoint import Checkpoint, read_config
from rondo_decode.decoder import Decoder
from rondo_decode.overhead import measure_shares
from rondo_decode.text import Text
from rondo_decode.weights import Weights, lay_out

import rondo

STEPS = 24
SETTLE_S = 0.05  # For the last case's threads to stop spinning.
OPENMP_SCHEDULES = {"static": 1, "dynamic": 2}

Case = Callable[[], float]  # Gives seconds a token.


def time_steps(tokens: Iterator[int], expected: list[int] | None) -> float:
    """The prompt and the first step are not timed."""
    got = list(itertools.islice(tokens, 2))
    began = time.perf_counter()
    got += itertools.islice(tokens, STEPS)
    seconds = (time.perf_counter() - began) / STEPS
    if expected is not None and got != expected:
        sys.exit(f"wrong tokens: {got}, not {expected}")
    return seconds


def openmp_tokens(
    peer: Path, step: rondo.Callable, schedule: int, decoder: Decoder, prompt: list[int]
) -> Iterator[int]:
    """On the cache and the pages that `decoder` has after a generation from the same prompt."""
    ctypes.CDLL(str(peer)).omp_set_schedule(schedule, 0)
    token, call = np.array(prompt[-1:], np.int32), rondo.CallConfig()
    for call.run_data in itertools.count(len(prompt) - 1):
        step.run(token, *decoder.arguments, config=call)
        token[0] = decoder.logits.argmax()
        yield int(token[0])


def transformers_tokens(model: torch.nn.Module, prompt: list[int]) -> Iterator[int]:
    tokens, cache = torch.tensor([prompt]), None
    while True:
        with torch.inference_mode():
            output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
        tokens, cache = output.logits.argmax(dim=-1), output.past_key_values
        yield int(tokens)


def reads(read: rondo.Callable, weights: Weights, streams: int) -> Iterator[int]:
    matrices = (weights.qkv, weights.mix, weights.gate_up, weights.down, weights.unembedding)
    memory = [matrix.view(np.uint8) for matrix in matrices]
    while True:
        yield read.run(*memory, streams).task_count


def timed(tokens: Callable[[], Iterator[int]], expected: list[int] | None) -> Case:
    return lambda: time_steps(tokens(), expected)


def report(seconds: dict[str, list[float]], overheads: list[float]) -> bool:
    ours = seconds["Rondo"]
    print(f"{'':32}{'ms a token':>12}{'tokens/s':>10}{'Rondo is':>10}  range of rounds")
    speed_ups = {}
    for name, times in seconds.items():
        ratios = [theirs / own for theirs, own in zip(times, ours, strict=False)]
        speed_ups[name], median = statistics.median(ratios), statistics.median(times)
        print(
            f"{name:32}{median * 1e3:12.2f}{1 / median:10.1f}{speed_ups[name]:9.2f}x"
            f"  {min(ratios):.2f} to {max(ratios):.2f}"
        )
    overhead = statistics.median(overheads)
    verdicts = {f"overhead {overhead:.2%}, target under 2%": overhead < 0.02}
    for peer, target in {"OpenMP": 1, "transformers": 2, "llama.cpp": 1, "reading": 0.7}.items():
        if found := [ratio for name, ratio in speed_ups.items() if name.startswith(peer)]:
            verdicts[f"{min(found):.3f}x the best of {peer}, target {target}x"] = (
                min(found) >= target
            )
    for line, met in verdicts.items():
        print("met:   " if met else "MISSED:", line)
    return all(verdicts.values())


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/bench/decode/run", description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--slow-rounds", type=int, default=3, help="of transformers and llama.cpp")
    parser.add_argument("--llama-bench", action="append", default=[], metavar="PROGRAM")
    options = parser.parse_args()
    plugin, peer = Path(os.environ["DECODE_PLUGIN"]), Path(os.environ["DECODE_OPENMP_PEER"])

    folder = files.locate(DEFAULT_MODEL, [*files.SETTINGS, files.WHOLE])
    config = read_config(folder)
    weights = lay_out(config, Checkpoint(folder))
    prompt = Text(folder).encode(DEFAULT_PROMPT, raw=False)
    with rondo.Worker() as worker, rondo.Worker(1) as host, tempfile.TemporaryDirectory() as work:
        decoder = Decoder(worker, plugin, config, weights, len(prompt) + STEPS + 1)
        expected = list(itertools.islice(decoder.generate(prompt), STEPS + 2))
        step, read = host.bind_plugin(peer, "step"), host.bind_plugin(peer, "read")

        cases = {"Rondo": timed(partial(decoder.generate, prompt), expected)}
        for name, schedule in OPENMP_SCHEDULES.items():
            tokens = partial(openmp_tokens, peer, step, schedule, decoder, prompt)
            cases[f"OpenMP, {name}"] = timed(tokens, expected)
        for streams in (2, 4, 8):
            cases[f"reading, {streams} streams"] = timed(
                partial(reads, read, weights, streams), None
            )

        slow_cases = {}
        torch.set_num_threads(worker.core_count)
        for dtype in (torch.float32, torch.bfloat16):
            model = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=dtype)
            slow_cases[f"transformers, {dtype}"] = timed(
                partial(transformers_tokens, model, prompt),
                expected if dtype == torch.float32 else None,  # bfloat16 rounds its activations.
            )
        converted = Path(work) / "model.gguf"
        if options.llama_bench:
            llama_cpp.convert(folder, config, converted)
        for number, program in enumerate(options.llama_bench, 1):
            slow_cases[f"llama.cpp, program {number}"] = partial(
                llama_cpp.seconds_a_token, program, converted, worker.core_count, len(prompt), STEPS
            )

        seconds: dict[str, list[float]] = {name: [] for name in cases | slow_cases}
        overheads = []
        for index in range(options.rounds):
            for name, case in (
                cases | slow_cases if index < options.slow_rounds else cases
            ).items():
                time.sleep(SETTLE_S)
                seconds[name].append(case())
            time.sleep(SETTLE_S)
            overheads.append(measure_shares(decoder, 3).overhead)
        print(f"{worker.core_count} cores, {decoder.stats.task_count} tasks a step")
    return 0 if report(seconds, overheads) else 3


if __name__ == "__main__":
    sys.exit(main())
