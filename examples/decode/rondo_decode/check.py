"""Compares a generation with that of Hugging Face transformers in float32."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Sums in float32 differ with their order. Logits reach about 30, where float32 steps by 2e-6.
TOLERANCE = 1e-3


def reference_logits(folder: Path, prompt: list[int], tokens: list[int]) -> NDArray[np.float32]:
    """The logits from which transformers would choose each of `tokens`, given all before it."""
    import torch
    import transformers

    transformers.utils.logging.disable_progress_bar()
    # Otherwise some releases want a package that fetches kernels from the hub.
    model = transformers.LlamaForCausalLM.from_pretrained(
        folder, dtype=torch.float32, use_kernels=False
    )
    with torch.inference_mode():
        output = model(torch.tensor([prompt + tokens[:-1]]), logits_to_keep=len(tokens))
    return np.asarray(output.logits[0].numpy(), np.float32)


def compare(
    tokens: Sequence[int], logits: NDArray[np.float32], reference: NDArray[np.float32]
) -> tuple[bool, str]:
    """Whether they agree, and a line that says how well."""
    for index, (ours, theirs) in enumerate(zip(tokens, reference.argmax(axis=1), strict=True)):
        if ours != theirs:
            return False, f"token {index + 1} is {ours}, but transformers chooses {theirs}"
    difference = float(np.abs(logits - reference).max())
    return difference <= TOLERANCE, (
        f"the same {len(tokens)} tokens as transformers; "
        f"logits differ by at most {difference:.1e} (tolerance {TOLERANCE:.0e})"
    )
