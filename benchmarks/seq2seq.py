"""The translator: quality with default options, BLEU beside sacreBLEU's, and speed beside PyTorch's.

Usage: python benchmarks/seq2seq.py DATA OUT PART...

DATA has cmudict/ and multi30k/, each with train.tsv.gz, dev.tsv and test.tsv. Models are kept in OUT.
A PART is cmudict or multi30k (train and test), or else bleu or speed, which use those models.
"""

import json
import random
import sys
from pathlib import Path

from measure import NLPCLI, ROOT, print_header, print_machine, print_row, race, run

TORCH = [sys.executable, ROOT / "benchmarks" / "seq2seq_torch.py"]
SETS = {"cmudict": (128, 150), "multi30k": (64, 80)}  # the default batch, and steps to time


def records(result):
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


def quality(data, out, name):
    model, files = out / f"{name}.safetensors", data / name
    options = ["--task", "seq2seq", "--valid", files / "dev.tsv", "--restart"]
    training = run([*NLPCLI, "train", files / "train.tsv.gz", "-o", model, *options])
    print_header("Set", "Training, s", "MB", "Beam", "Exact match", "BLEU", "Testing, s")
    for beam in (4, 1):
        testing = run([*NLPCLI, "eval", model, files / "test.tsv", "--json", "--beam", beam])
        (found,) = records(testing)
        scores = found["exact_match"], found["bleu"]
        print_row(name, training.seconds, round(training.megabytes), beam, *scores, testing.seconds)


def bleu(data, out):
    import sacrebleu

    from nlpcli.tasks.seq2seq.bleu import SPLITS, Bleu

    their_names = {"13a": "13a", "whitespace": "none", "char": "char"}

    def theirs(outputs, references, tokens):
        return sacrebleu.corpus_bleu(outputs, [references], tokenize=their_names[tokens], force=True).score

    print_header("Set", "Tokens", "nlpcli eval", f"sacreBLEU {sacrebleu.__version__}")
    for name in SETS:
        model, test = out / f"{name}.safetensors", data / name / "test.tsv"
        outputs = run([*NLPCLI, "predict", model, test]).stdout.split("\n")[:-1]
        references = [line.split("\t")[1] for line in test.read_text("utf-8").split("\n")[:-1]]
        for tokens in SPLITS:
            (found,) = records(run([*NLPCLI, "eval", model, test, "--json", "--bleu-tokens", tokens]))
            print_row(name, tokens, f"{found['bleu']:.8f}", f"{theirs(outputs, references, tokens):.8f}")

    draw, worst = random.Random(0), 0.0
    pieces = [*"ab1 2   .,-'\"&<>?é\u00a0", "&amp;", "&quot;", "<skipped>", "3.5", " the "]
    for _ in range(2000):
        references = ["".join(draw.choices(pieces, k=draw.randrange(25))) for _ in range(draw.randint(1, 4))]
        outputs = ["".join(each for each in text if draw.random() < 0.9) for text in references]
        for tokens, split in SPLITS.items():
            tally = Bleu()
            for output, reference in zip(outputs, references, strict=True):
                tally.add(split(output), split(reference))
            worst = max(worst, abs(tally.score - theirs(outputs, references, tokens)))
    print(f"\ngreatest difference on 2,000 small corpora of random punctuation: {worst:.1e}")


def speed(data, out):
    peers = {"PyTorch": [], "unpacked": ["--unpacked"], "unpacked, bfloat16": ["--unpacked", "--bfloat16"]}
    print_header("Training, target tokens a second", "nlpcli", *peers)
    for name, (batch, steps) in SETS.items():
        model, pairs = out / f"{name}.safetensors", data / name / "train.tsv.gz"
        length = ["--batch", batch, "--steps", steps]
        again = ["--task", "seq2seq", "--init", model, "-o", out / "timed.safetensors", "--restart", "--json"]
        events = records(run([*NLPCLI, "train", pairs, *again, *length, "--holdout", 0.001]))
        ours = [event["speed"] for event in events if event["event"] == "step"][-1]
        theirs = [
            records(run([*TORCH, model, pairs, *length, *flags]))[0]["speed"] for flags in peers.values()
        ]
        print_row(name, *map(round, [ours, *theirs]))

    print_header("Greedy decoding of the test set, s", "nlpcli", "PyTorch", "Same outputs")
    for name in SETS:
        model, test = out / f"{name}.safetensors", data / name / "test.tsv"
        ours, theirs = race(
            {"nlpcli": [*NLPCLI, "predict", model, test, "--beam", 1], "torch": [*TORCH, model, test]}
        ).values()
        pairs = zip(ours.stdout.split("\n")[:-1], records(theirs)[0]["outputs"], strict=True)
        same = [one == other for one, other in pairs if "<UNK>" not in other]  # the peer copies no words
        print_row(name, ours.seconds, theirs.seconds, f"{sum(same):,} of {len(same):,}")


def main():
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    data, out = map(Path, sys.argv[1:3])
    out.mkdir(parents=True, exist_ok=True)
    print_machine()
    for part in sys.argv[3:]:
        if part in SETS:
            quality(data, out, part)
        else:
            {"bleu": bleu, "speed": speed}[part](data, out)


if __name__ == "__main__":
    main()
