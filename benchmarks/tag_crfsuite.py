"""The tagger's peer: CRFsuite with the usual word, affix and shape features, in a window of tokens.

python benchmarks/tag_crfsuite.py train TRAIN MODEL [C1 C2]
python benchmarks/tag_crfsuite.py predict MODEL FILE      prints each sentence's tags as JSON
"""

import json
import re
import sys

import pycrfsuite
from tag_data import read_sentences

ITERATIONS = 100


def shape_of(word):
    signs = "".join("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word)
    return re.sub(r"(.)\1\1+", r"\1\1", signs)


def features_of(words):
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", *map(shape_of, words), "</s>"]
    return [
        [
            "bias",
            f"word={word}",
            *(f"lower{offset}={lower[at + 2 + offset]}" for offset in range(-2, 3)),
            *(f"shape{offset}={shapes[at + 1 + offset]}" for offset in range(-1, 2)),
            *(f"prefix{size}={lower[at + 2][:size]}" for size in range(1, 4)),
            *(f"suffix{size}={lower[at + 2][-size:]}" for size in range(1, 5)),
            f"suffix-before={lower[at + 1][-3:]}",
            f"suffix-after={lower[at + 3][-3:]}",
        ]
        for at, word in enumerate(words)
    ]


def train(data, model, c1="0.1", c2="0.1"):
    trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
    for words, tags in read_sentences(data):
        trainer.append(features_of(words), tags)
    trainer.set_params(
        {"c1": c1, "c2": c2, "max_iterations": ITERATIONS, "feature.possible_transitions": True}
    )
    trainer.train(model)


def predict(model, data):
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    for words, _ in read_sentences(data):
        print(json.dumps({"tags": tagger.tag(features_of(words))}))


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
