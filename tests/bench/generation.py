"""Eager generation with a small Llama, which is bound by its launches: `generation.py [SECONDS]`.

Prints "step N" after every few tokens. Without SECONDS it goes on until it is killed.
"""

import math
import sys
import time

import torch
from transformers import LlamaConfig, LlamaForCausalLM

TOKENS = 4


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else math.inf
    config = LlamaConfig(hidden_size=1024, intermediate_size=2816, num_hidden_layers=8, num_attention_heads=16)
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).bfloat16().eval()
        prompt = torch.randint(config.vocab_size, (1, 16))
    began, tokens = time.monotonic(), 0
    while time.monotonic() - began < seconds:
        model.generate(prompt, max_new_tokens=TOKENS, min_new_tokens=TOKENS, do_sample=False, pad_token_id=0)
        tokens += TOKENS
        print("step", tokens, flush=True)


if __name__ == "__main__":
    main()
