from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "stored" / "version-1"
TEXT = "the dog sat on the café.\n\nzebra\n"


@pytest.mark.parametrize("path", sorted(STORED.glob("lm-*")), ids=lambda path: path.name)
def test_damaged_language_models(fuzz, path):
    uses = ["info FILE", "generate FILE the -n 5 --seed 1", "score FILE", "eval FILE", "inspect FILE --json"]
    fuzz(path.name, path.read_bytes(), *uses, stdin=TEXT)


def test_damaged_checkpoints(fuzz):
    text = (STORED / "checkpoint.txt").read_text("utf-8")
    sample = (STORED / "unfinished.safetensors.ckpt").read_bytes()
    fuzz("lm.ckpt", sample, "info FILE", "train --resume FILE -o OUT.safetensors", stdin=text)


def test_damaged_text(fuzz):
    train = "train FILE --task lm --hidden 8 --steps 2 --threads 1 -o OUT.safetensors"
    uses = [train, f"{train} --tokenizer word", ["score", STORED / "lm-gru-words.safetensors", "FILE"]]
    fuzz("text.txt", TEXT * 3, *uses)
