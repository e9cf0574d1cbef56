import random

import pytest


@pytest.fixture(scope="package")
def reversals(tmp_path_factory):
    """Files of short strings, each beside its mirror image: to train on, and to test on."""
    draw, folder = random.Random(0), tmp_path_factory.mktemp("reversals")
    words = list(dict.fromkeys("".join(draw.choices("abcdefgh", k=draw.randint(3, 12))) for _ in range(1700)))
    for name, part in [("train", words[100:]), ("test", words[:100])]:
        (folder / f"{name}.tsv").write_text("".join(f"{word}\t{word[::-1]}\n" for word in part))
    return folder / "train.tsv", folder / "test.tsv"


@pytest.fixture(scope="package")
def train(nlpcli):
    def run(source, output, *options, steps=3, **settings):
        small = ["--hidden", 32, "--embedding", 16, "--batch", 32, "--threads", 1, "--steps", steps]
        return nlpcli("train", source, "-o", output, "--task", "seq2seq", *small, *options, **settings)

    return run


@pytest.fixture(scope="package")
def mirror(train, reversals):
    path = reversals[0].with_name("mirror.safetensors")
    assert train(reversals[0], path, "--lr", 0.02, "--dropout", 0, steps=300).code == 0
    return path
