"""Generates text greedily. The text goes to stdout, and the figures to stderr."""

import argparse
import itertools
import os
import signal
import statistics
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rondo

from . import check, files
from .checkpoint import Checkpoint, Config, read_config
from .decoder import Decoder
from .files import RefusalError
from .overhead import measure_shares
from .text import Text
from .weights import lay_out

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT_PROMPT = "Why is the sky blue?"


@dataclass
class Generation:
    tokens: list[int] = field(default_factory=list)
    times: list[float] = field(default_factory=list)  # From the start to each token.
    logits: list[NDArray[np.float32]] = field(default_factory=list)


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="examples/run decode", description=__doc__)
    parser.allow_abbrev = False  # The script `run` looks for --check.
    add = parser.add_argument
    add("--prompt", default=DEFAULT_PROMPT, metavar="TEXT")
    add("--tokens", default=128, type=positive, metavar="N", help="at most; default: %(default)s")
    add("--model", default=DEFAULT_MODEL, metavar="NAME_OR_FOLDER", help="default: %(default)s")
    add("--check", action="store_true", help="compare with transformers; installs PyTorch")
    add("--raw", action="store_true", help="continue the prompt, with no chat template")
    add("--cores", default=0, type=positive, metavar="N", help="default: all, or 72 on sim")
    add("--sim", action="store_true", help="predict the time of a step on the simulator")
    add("--trace", type=Path, metavar="FOLDER", help="trace one step, for `rondo report`")
    return parser.parse_args()


def note(line: str) -> None:
    print(line, file=sys.stderr)


def room_after(prompt: list[int], config: Config) -> int:
    """How many tokens can follow. The last is never fed back, so it needs no position."""
    if not prompt:
        raise RefusalError("the prompt is empty")
    if len(prompt) > config.context:
        raise RefusalError(
            f"the prompt has {len(prompt)} tokens, but the model's context is {config.context}"
        )
    if max(prompt) >= config.vocabulary:
        raise RefusalError(f"the tokenizer gives token {max(prompt)}, which the model lacks")
    return config.context - len(prompt) + 1


def stream(
    decoder: Decoder, text: Text, prompt: list[int], count: int, *, keep_logits: bool
) -> Generation:
    result = Generation()
    began = time.perf_counter()
    for token in itertools.islice(decoder.generate(prompt), count):
        result.times.append(time.perf_counter() - began)
        result.tokens.append(token)
        if keep_logits:
            result.logits.append(decoder.logits.copy())
        if token in text.end_tokens:
            break
        print(text.decode_next(token), end="", flush=True)
    print(flush=True)
    return result


def report_speed(decoder: Decoder, cores: int, prompt: list[int], times: list[float]) -> None:
    note(f"prefill: {len(prompt)} tokens, {len(prompt) / times[0]:.0f} a second")
    if len(times) > 1:
        rate = (len(times) - 1) / (times[-1] - times[0])
        note(f"decode: {len(times) - 1} steps, {rate:.1f} tokens a second on {cores} cores")
    shares = measure_shares(decoder)
    note(
        f"replayed step: {decoder.stats.task_count} tasks, runtime overhead {shares.overhead:.1%}, "
        f"waiting for inputs {shares.waiting:.1%}"
    )


def report_prediction(decoder: Decoder, cores: int) -> None:
    times_ns = []
    for _ in range(10):
        decoder.repeat_step()
        times_ns.append(decoder.stats.device_wall_ns)
    note(
        f"predicted step on {cores} cores: {statistics.median(times_ns[1:]) / 1e6:.3f} ms, "
        f"{decoder.stats.task_count} tasks, {decoder.stats.utilisation['any']:.0%} in kernels"
    )


def run(options: argparse.Namespace) -> bool:
    # Whatever is to be refused is refused before the weights are downloaded.
    folder = files.locate(options.model, files.SETTINGS)
    config, text = read_config(folder), Text(folder)
    prompt = text.encode(options.prompt, raw=options.raw)
    count = min(options.tokens, room_after(prompt, config))
    with rondo.Worker(
        options.cores,
        platform="sim" if options.sim else "onboard",
        platform_options={"measured_costs": True} if options.sim else None,
    ) as worker:
        wanted = [*files.SETTINGS, files.WHOLE, *files.weight_files(folder)]
        folder = files.locate(options.model, wanted)
        weights = lay_out(config, Checkpoint(folder))
        plugin = Path(os.environ["DECODE_PLUGIN"])
        decoder = Decoder(worker, plugin, config, weights, capacity=len(prompt) + count - 1)
        result = stream(decoder, text, prompt, count, keep_logits=options.check)
        if len(result.tokens) == count < options.tokens:
            note(f"stopped at the end of the model's context, {config.context} tokens")
        if options.sim:
            report_prediction(decoder, worker.core_count)
        else:
            report_speed(decoder, worker.core_count, prompt, result.times)
        if options.trace:
            decoder.repeat_step(options.trace)
    if not options.check:
        return True
    reference = check.reference_logits(folder, prompt, result.tokens)
    agrees, verdict = check.compare(result.tokens, np.array(result.logits), reference)
    note(f"check {'passed' if agrees else 'FAILED'}: {verdict}")
    return agrees


def main() -> int:
    try:
        return 0 if run(parse_options()) else 1
    except (RefusalError, rondo.Error) as error:
        note(f"decode: {error}")
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # The reader has had enough; a flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE


if __name__ == "__main__":
    sys.exit(main())
