from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "stored" / "version-1"
TEXT = 'the "dog" sat (on) the café.\n\n  zebra\n'
USES = [
    "inspect FILE -o OUT.npz",
    "inspect FILE --find [a-e] --threads 1",
    "inspect FILE --memory --threads 1",
]


@pytest.mark.parametrize("name", ["lm-lstm", "lm-rnn-bpe", "classifier-lstm", "tagger-lstm"])
def test_looking_inside_damaged_models(fuzz, name):
    more = ["gradients FILE --text - --distance 5", "generate FILE -n 5 --clamp 0=1"] * name.startswith("lm")
    fuzz("model.safetensors", (STORED / f"{name}.safetensors").read_bytes(), *USES, *more, stdin=TEXT)


@pytest.mark.parametrize("name", ["lm-gru-words", "lm-rnn-bpe", "tagger-lstm"])
def test_reading_damaged_text(fuzz, name):
    uses = [["--json"], ["-o", "OUT.npz"], ["--probe", "quotes"], ["--probe", "indentation"]]
    fuzz("text.txt", TEXT * 3, *(["inspect", STORED / f"{name}.safetensors", "FILE", *use] for use in uses))
