"""The peer: the same neural classifiers and recipe in PyTorch. `classify_torch.py KIND TRAIN TEST SEED`.

It holds a tenth of the rows out, keeps the weights with the best calibrated loss on them, and prints its
test accuracy. Batches are of texts of like length, and AdamW is the fused one.
It updates all embeddings in each step, where nlpcli's LSTM updates those that it used, at a higher rate.
It keeps the usual recipe, without nlpcli's mean of the weights and extra dropout of rare words.
"""

import copy
import json
import math
import re
import sys
from collections import Counter

import numpy as np
import torch
from classify_peers import read
from torch import nn
from torch.nn import functional

SIZE, BATCH, EPOCHS, VALIDATIONS, PATIENCE = 64, 64, 6, 10, 4
DROPOUT, WORD_DROPOUT = 0.5, 0.04
LEARNING_RATES = {"dan": 0.006, "cnn": 0.004, "lstm": 0.008}


class Model(nn.Module):
    def __init__(self, kind, vocabulary, labels):
        super().__init__()
        self.kind, self.embedding = kind, nn.Embedding(vocabulary, SIZE)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        if kind == "cnn":
            self.encoder = nn.ModuleList(nn.Conv1d(SIZE, SIZE, size, padding="same") for size in (2, 3, 4))
        else:
            self.encoder = nn.Linear(SIZE, SIZE) if kind == "dan" else nn.LSTM(SIZE, SIZE, batch_first=True)
        self.output = nn.Linear(3 * SIZE if kind == "cnn" else SIZE, labels)

    def forward(self, ids, lengths):
        inside = (torch.arange(ids.shape[1]) < lengths[:, None])[..., None]
        if self.training:
            ids = ids * (torch.rand(ids.shape) >= WORD_DROPOUT)
        X = functional.dropout(self.embedding(ids), DROPOUT / (1 + (self.kind == "cnn")), self.training)
        if self.kind == "dan":
            H = self.encoder((X * inside).sum(1) / lengths[:, None]).relu()
        elif self.kind == "cnn":
            X = (X * inside).transpose(1, 2)
            matches = torch.cat([convolution(X) for convolution in self.encoder], 1)
            H = matches.masked_fill(~inside.transpose(1, 2), -math.inf).max(2).values.relu()
        else:
            H = self.encoder(X)[0].masked_fill(~inside, -math.inf).max(1).values
        return self.output(functional.dropout(H, DROPOUT, self.training))


class Texts:
    def __init__(self, words, numbers):
        self.lengths = torch.tensor([len(each) for each in words])
        longest = int(self.lengths.max())
        self.ids = torch.tensor(
            [[numbers.get(word, 0) for word in each] + [0] * (longest - len(each)) for each in words]
        )

    def __getitem__(self, rows):
        return self.ids[rows, : self.lengths[rows].max()], self.lengths[rows]


def batches(rows, lengths):
    while True:
        pools = rows[torch.randperm(len(rows))].split(8 * BATCH)
        dealt = [batch for pool in pools for batch in pool[lengths[pool].argsort()].split(BATCH)]
        yield from (dealt[at] for at in torch.randperm(len(dealt)))


@torch.inference_mode()
def logits_of(model, texts, rows):
    order = texts.lengths[rows].argsort()
    return torch.cat([model.eval()(*texts[part]) for part in rows[order].split(256)])[order.argsort()]


def train(model, texts, targets, training, held_out):
    steps = EPOCHS * math.ceil(len(training) / BATCH)
    groups = [
        {
            "params": [each for each in model.parameters() if (each.ndim > 1) == decays],
            "weight_decay": 0.1 * decays,
        }
        for decays in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, LEARNING_RATES[model.kind], (0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 11, 1, (1 - step / steps) / 0.7)
    )
    best, waited = (math.inf, None), 0
    for step, rows in zip(range(1, steps + 1), batches(training, texts.lengths), strict=False):
        optimizer.zero_grad()
        functional.cross_entropy(model.train()(*texts[rows]), targets[rows]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        if step * VALIDATIONS // steps > (step - 1) * VALIDATIONS // steps:
            logits = logits_of(model, texts, held_out)
            loss = min(
                functional.cross_entropy(logits / T, targets[held_out]) for T in np.geomspace(0.4, 4, 25)
            )
            best, waited = (
                ((loss, copy.deepcopy(model.state_dict())), 0) if loss < best[0] else (best, waited + 1)
            )
            if waited == PATIENCE:
                break
    model.load_state_dict(best[1])


def main(kind, train_path, test_path, seed):
    torch.manual_seed(int(seed))
    torch.set_flush_denormal(True)
    (texts, labels), (test_texts, test_labels) = read(train_path), read(test_path)
    words = [re.findall(r"\w+(?:'\w+)*|\S", text.lower()) for text in texts + test_texts]
    names = sorted(set(labels))
    targets = torch.tensor([names.index(label) for label in labels + test_labels])
    held_out, training = torch.randperm(len(texts)).tensor_split([len(texts) // 10])
    counts = Counter(word for row in training.tolist() for word in words[row])
    everything = Texts(words, {word: number for number, word in enumerate(counts, 1)})
    model = Model(kind, len(counts) + 1, len(names))
    model.output.bias.data = (targets[training].bincount() / len(training)).log()
    train(model, everything, targets, training, held_out)
    test = torch.arange(len(texts), len(words))
    print(
        json.dumps(
            {
                "accuracy": (logits_of(model, everything, test).argmax(1) == targets[test])
                .float()
                .mean()
                .item()
            }
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
