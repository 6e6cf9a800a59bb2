"""Trains a small transformer, which keeps the GPU busy: `transformer_training.py eager|graph STEPS|endless`.

Prints "result MICROSECONDS" for a step. Only the timed steps lie between cudaProfilerStart and Stop.
An endless run prints "step N" as it goes.
"""

import itertools
import sys
import time

import torch
from torch import nn

WIDTH = 768
LAYERS = 4
WORDS = 8192
BATCH = (32, 512)


def main():
    mode, length = sys.argv[1:]
    torch.manual_seed(0)
    with torch.device("cuda"):
        layers = [
            nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        ]
        model = nn.Sequential(nn.Embedding(WORDS, WIDTH), *layers, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WORDS))
        inputs, targets = torch.randint(WORDS, (2, *BATCH))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True, capturable=True)

    def step():
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            loss = nn.functional.cross_entropy(model(inputs).flatten(0, 1), targets.flatten())
        loss.backward()
        optimizer.step()

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):
            step()
        run = step
        if mode == "graph":
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                step()
            run = graph.replay
            run()
        torch.cuda.synchronize()
        if length == "endless":
            for done in itertools.count(4, 4):
                for _ in range(4):
                    run()
                torch.cuda.synchronize()
                print("step", done, flush=True)
        steps = int(length)
        torch.cuda.profiler.start()
        start = time.perf_counter()
        for _ in range(steps):
            run()
        torch.cuda.synchronize()
        print("result", 1e6 * (time.perf_counter() - start) / steps)
        torch.cuda.profiler.stop()


if __name__ == "__main__":
    main()
