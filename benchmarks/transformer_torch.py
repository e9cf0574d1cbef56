"""The peer: a GPT in PyTorch, with the shape and recipe of nanoGPT on a CPU. Prints one JSON object."""

import argparse
import json
import math
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

LAYERS, HEADS, WIDTH, CONTEXT, BATCH = 4, 4, 128, 64, 12
PEAK_RATE, LAST_RATE, WARM_UP_STEPS = 1e-3, 1e-4, 100


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH, bias=False) for _ in range(2))
        self.input, self.output = nn.Linear(WIDTH, 3 * WIDTH, False), nn.Linear(WIDTH, WIDTH, False)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH, False), nn.Linear(4 * WIDTH, WIDTH, False)
        for linear in (self.input, self.widen):
            nn.init.normal_(linear.weight, std=0.02)
        for linear in (self.output, self.narrow):
            nn.init.normal_(linear.weight, std=0.02 / math.sqrt(2 * LAYERS))

    def forward(self, x):
        heads = self.input(self.norms[0](x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + self.output(mixed.transpose(1, 2).flatten(2))
        return x + self.narrow(functional.gelu(self.widen(self.norms[1](x))))


class Model(nn.Module):
    def __init__(self, vocabulary):
        super().__init__()
        self.tokens = nn.Parameter(0.02 * torch.randn(vocabulary, WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(CONTEXT, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH, bias=False))

    def forward(self, ids):
        embedded = functional.embedding(ids, self.tokens) + self.positions[: ids.shape[1]]
        return functional.linear(self.blocks(embedded), self.tokens)

    def loss(self, windows):
        return functional.cross_entropy(self(windows[:, :-1]).flatten(0, 1).float(), windows[:, 1:].flatten())


def rate(step, steps):
    if step < WARM_UP_STEPS:
        return PEAK_RATE * (step + 1) / (WARM_UP_STEPS + 1)
    done = (step - WARM_UP_STEPS) / max(steps - WARM_UP_STEPS, 1)
    return LAST_RATE + (PEAK_RATE - LAST_RATE) * (1 + math.cos(math.pi * done)) / 2


def train(model, ids, steps, bfloat16):
    groups = [
        {"params": [each for each in model.parameters() if each.ndim == ndim], "weight_decay": decay}
        for ndim, decay in [(2, 0.1), (1, 0.0)]
    ]
    optimizer = torch.optim.AdamW(groups, 1.0, (0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rate(step, steps))
    windows = ids.unfold(0, CONTEXT + 1, 1)
    began = time.perf_counter()
    for _ in range(steps):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = model.loss(windows[torch.randint(len(windows), (BATCH,))])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    return steps * BATCH * CONTEXT / (time.perf_counter() - began)


@torch.inference_mode()
def validate(model, ids):
    """On all the text, in windows that each start afresh, which is how nanoGPT scores its sample of it."""
    windows = ids.unfold(0, CONTEXT + 1, CONTEXT)
    return sum(model.loss(batch).item() * len(batch) for batch in windows.split(64)) / len(windows)


@torch.inference_mode()
def generation_speed(model, tokens):
    ids = torch.zeros((1, 1), dtype=torch.long)
    began = time.perf_counter()
    for _ in range(tokens):
        ids = torch.cat([ids, torch.multinomial(model(ids)[:, -1].softmax(-1), 1)], 1)[:, -CONTEXT:]
    return tokens / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("valid", type=Path)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--bfloat16", action="store_true")
    parser.add_argument("--generate", type=int, default=0, metavar="TOKENS")
    options = parser.parse_args()
    torch.set_num_threads(2)
    torch.manual_seed(0)

    training, held_out = (path.read_text("utf-8") for path in (options.train, options.valid))
    alphabet, numbers = np.unique(
        np.frombuffer((training + held_out).encode("utf-32-le"), np.uint32), False, True
    )
    ids, model = torch.from_numpy(numbers), Model(len(alphabet))
    if options.generate:
        results = {"generation_speed": generation_speed(model, options.generate)}
    else:
        results = {"speed": train(model, ids[: len(training)], options.steps, options.bfloat16)}
        results["loss"] = validate(model, ids[len(training) :])
    print(json.dumps(results))


if __name__ == "__main__":
    main()
