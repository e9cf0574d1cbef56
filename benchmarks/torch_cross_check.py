"""Our saved weights, loaded into torch.nn.LSTM, GRU and RNN, must give our logits and gradients."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from measure import NLPCLI, ROOT, print_header, print_row, run
from safetensors.torch import load_file
from torch import nn

sys.path.insert(0, str(ROOT))

from nlpcli.nn.layer import Pass
from nlpcli.nn.losses import cross_entropy
from nlpcli.tasks.language.model import LanguageModel

TOLERANCE = 1e-4


def differences(path, kind):
    ours = LanguageModel.load(path)
    shape, V = ours.architecture, ours.tokenizer.size
    theirs = nn.ModuleDict(
        {
            "embedding": nn.Embedding(V, shape.embedding),
            "encoder": getattr(nn, kind.upper())(shape.embedding, shape.hidden, shape.layers),
            "output": nn.Linear(shape.hidden, V),
        }
    )
    theirs.load_state_dict(
        {name: each for name, each in load_file(path).items() if name in theirs.state_dict()}
    )
    tokens = np.random.default_rng(0).integers(0, V, (21, 11))

    ids = torch.from_numpy(tokens)
    their_logits = theirs["output"](theirs["encoder"](theirs["embedding"](ids[:-1]))[0])
    nn.functional.cross_entropy(their_logits.flatten(0, 1), ids[1:].flatten()).backward()

    our_pass = Pass(compiled=True)
    logits, _, backward = ours.forward(tokens[:-1], our_pass)
    logit_gap = np.abs(logits - their_logits.detach().numpy()).max()
    backward(cross_entropy(logits, tokens[1:])[1] / tokens[1:].size)
    gradient_gap = max(
        np.abs(our_pass.gradients[ours.parameters()[name]] - each.grad.numpy()).max()
        for name, each in theirs.named_parameters()
    )
    return float(logit_gap), float(gradient_gap)


def main():
    print_header("Model, 2 × 100", "largest difference in a logit", "in a gradient")
    worst = 0
    with tempfile.TemporaryDirectory() as work:
        for kind in ("lstm", "gru", "rnn"):
            path = Path(work, kind)
            shape = ["--model", kind, "--layers", 2, "--hidden", 100]
            run([*NLPCLI, "train", "corpus:python-docs", "-o", path, "--steps", 100, *shape])
            gaps = differences(path, kind)
            print_row(kind, *gaps)
            worst = max(worst, *gaps)
    sys.exit(worst > TOLERANCE)


if __name__ == "__main__":
    main()
