"""Classifiers beside scikit-learn, fastText and PyTorch: `python benchmarks/classify.py DATA [PART...]`.

DATA holds sst2/ and trec/, each with train.tsv and test.tsv of `label<TAB>text`. Times are of whole
processes, training plus testing. The parts are: linear nb large predict dan cnn lstm.
"""

import json
import random
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from classify_peers import read
from measure import IMPORT_BASELINE, NLPCLI, ROOT, print_header, print_machine, print_row, race, run

PEER = [sys.executable, ROOT / "benchmarks" / "classify_peers.py"]
TORCH = [sys.executable, ROOT / "benchmarks" / "classify_torch.py"]
SETS = ("sst2", "trec")


def shell(*words):
    return shlex.join(map(str, words))


def ours(train, test, model, *options):
    training = shell(*NLPCLI, "train", train, "-o", model, "-q", *options)
    return f"{training} && {shell(*NLPCLI, 'eval', model, test, '--json', '-q')}"


def as_fasttext(path, scratch):
    converted = scratch / f"{path.parent.name}-{path.stem}.txt"
    converted.write_text(
        "".join(f"__label__{k} {text}\n" for text, k in zip(*read(path), strict=True)), "utf-8"
    )
    return converted


def report(data, commands_for, seeds=(0, 1, 2)):
    """A row for each command, with its means over the seeds. The first command is ours."""
    rounds = [race(commands_for(seed), repeats=1) for seed in seeds]
    seconds = {name: statistics.mean(each[name].seconds for each in rounds) for name in rounds[0]}
    for name, taken in seconds.items():
        accuracy = statistics.mean(json.loads(each[name].stdout)["accuracy"] for each in rounds)
        ratio = taken / next(iter(seconds.values()))
        print_row(
            data,
            name,
            f"{100 * accuracy:.1f}",
            f"{taken:.2f}",
            f"{ratio:.1f}",
            round(rounds[0][name].megabytes),
        )


def print_columns():
    print_header("Data", "Model", "Accuracy", "Seconds", "Times ours", "MB")


def against_linear_peers(name, train, test, scratch, seeds=(0, 1, 2)):
    converted = [as_fasttext(path, scratch) for path in (train, test)]
    report(
        name,
        lambda seed: {
            "nlpcli logreg": ours(train, test, scratch / "model", "--seed", seed),
            "scikit-learn": [*PEER, "sklearn", train, test, seed],
            "fastText": [*PEER, "fasttext", *converted, seed],
        },
        seeds,
    )


def linear(data, scratch):
    print_columns()
    for name in SETS:
        against_linear_peers(name, data / name / "train.tsv", data / name / "test.tsv", scratch)


def respelled_copies(path, rows):
    """Copies of a table. In each after the first, a tenth of the words get an ending of that copy's own."""
    texts, labels = read(path)
    chance = random.Random(0).random
    for row in range(rows):
        copy, at = divmod(row, len(texts))
        ending = chr(97 + copy % 26) + chr(97 + copy // 26 % 26) if copy else ""
        yield labels[at], " ".join(word + ending if chance() < 0.1 else word for word in texts[at].split())


def large(data, scratch):
    train = scratch / "large.tsv"
    with train.open("w", encoding="utf-8") as file:
        file.writelines(
            f"{k}\t{text}\n" for k, text in respelled_copies(data / "sst2" / "train.tsv", 200_000)
        )
    print_columns()
    against_linear_peers("200,000 rows", train, data / "sst2" / "test.tsv", scratch, seeds=[0])


def nb(data, scratch):
    print_header("Data", "Greatest difference from MultinomialNB")
    for name in SETS:
        train, test, model = data / name / "train.tsv", data / name / "test.tsv", scratch / "model"
        plain = ["--model", "nb", "--features", "words", "--tokenizer", "whitespace", "--no-calibrate"]
        run([*NLPCLI, "train", train, "-o", model, *plain])
        answers = run([*NLPCLI, "predict", model, test, "--top", 99, "--json"]).stdout.splitlines()
        expected = json.loads(run([*PEER, "multinomial_nb", train, test]).stdout)
        differences = [
            abs(found["probability"] - wanted)
            for answer, row in zip(answers, expected, strict=True)
            for found, wanted in zip(
                sorted(json.loads(answer)["top"], key=lambda each: each["label"]), row, strict=True
            )
        ]
        print_row(name, f"{max(differences):.1e}")


def predict(data, scratch):
    train, test = data / "sst2" / "train.tsv", data / "sst2" / "test.tsv"
    run([*PEER, "sklearn", train, test, 0, scratch / "pipeline"])
    for kind in ("logreg", "lstm"):
        run([*NLPCLI, "train", train, "-o", scratch / kind, "--model", kind])
    for rows in (1, 100_000, 1_000_000):
        with (scratch / str(rows)).open("w", encoding="utf-8") as file:
            file.writelines(f"{text}\n" for _, text in respelled_copies(test, rows))

    def answering(kind, rows):
        return shell(*NLPCLI, "predict", scratch / kind, scratch / str(rows)) + " > /dev/null"

    print_header("Lines", "Command", "Seconds", "MB")
    one_line = {"import numpy, click": IMPORT_BASELINE} | {
        kind: answering(kind, 1) for kind in ("logreg", "lstm")
    }
    for name, result in race(one_line, repeats=11).items():
        print_row(1, name, result.seconds, round(result.megabytes))
    peer = shell(*PEER, "sklearn_predict", scratch / "pipeline", scratch / "1000000") + " > /dev/null"
    for rows, name, command in [
        (100_000, "logreg", answering("logreg", 100_000)),
        (100_000, "lstm", answering("lstm", 100_000)),
        (1_000_000, "logreg", answering("logreg", 1_000_000)),
        (1_000_000, "scikit-learn", peer),
    ]:
        result = run(command)
        print_row(f"{rows:,}", name, result.seconds, round(result.megabytes))


def neural(kind, data, scratch):
    print_columns()
    for name in SETS:
        files = data / name / "train.tsv", data / name / "test.tsv"
        report(
            name,
            lambda seed, files=files: {
                f"nlpcli {kind}": ours(*files, scratch / "model", "--model", kind, "--seed", seed),
                "PyTorch": [*TORCH, kind, *files, seed],
            },
        )


def main(data, *parts):
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        data, scratch = Path(data), Path(folder)
        for part in parts or ("linear", "nb", "large", "predict", "dan", "cnn", "lstm"):
            kind = part if part in ("dan", "cnn", "lstm") else "logreg"
            warm_up = [] if kind == "logreg" else ["--steps", 2]  # compiles its loops
            for name in SETS:
                files = data / name / "train.tsv", data / name / "test.tsv"
                run(ours(*files, scratch / "model", "--model", kind, *warm_up))
            if kind == "logreg":
                globals()[part](data, scratch)
            else:
                neural(kind, data, scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
