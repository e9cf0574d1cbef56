"""The survey's inputs: the same files in three folders, each about ten times the last or more."""

import gzip
import random
from pathlib import Path

SIZES = ["tiny", "usual", "large"]

# How much of each input the three folders hold.
AMOUNTS = {
    "english.txt": ("bytes", [1_000, 4_000_000, 40_000_000]),
    "scripts.txt": ("bytes", [1_000, 1_500_000, 15_000_000]),
    "short.txt": ("bytes", [200, 100_000, 1_000_000]),
    "topics.tsv": ("rows", [24, 10_000, 100_000]),
    "scripts.tsv": ("rows", [24, 10_000, 100_000]),
    "tagged.conllu": ("sentences", [10, 1_200, 12_000]),
    "pairs.tsv": ("pairs", [20, 2_000, 20_000]),
}
_TOPICS = ["first", "second", "third", "fourth"]


def make_inputs(work: Path, data: Path, english: Path, scripts: Path) -> None:
    def unpacked(name: str) -> str:
        return gzip.decompress((data / name).read_bytes()).decode()

    english_lines, scripts_lines = (_lines(path.read_text("utf-8")) for path in (english, scripts))
    sentences = unpacked("ud-ewt/train.conllu.gz").split("\n\n")
    parts = {
        "english.txt": english_lines,
        "scripts.txt": scripts_lines,
        "short.txt": english_lines[len(english_lines) // 2 :],
        "topics.tsv": _labelled_by_quarter(english_lines),
        "scripts.tsv": _labelled_by_quarter(scripts_lines),
        "tagged.conllu": [f"{sentence}\n\n" for sentence in sentences],
        "pairs.tsv": _lines(unpacked("multi30k/train.tsv.gz")),
    }
    for name, (unit, amounts) in AMOUNTS.items():
        for size, amount in zip(SIZES, amounts, strict=True):
            if unit == "bytes":
                text = "".join(parts[name]).encode()[:amount].decode(errors="ignore")
            else:
                text = "label\ttext\n" * (unit == "rows") + "".join(parts[name][:amount])
            (work / size).mkdir(parents=True, exist_ok=True)
            (work / size / name).write_text(text, "utf-8")


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n") if line]


def _labelled_by_quarter(lines: list[str]) -> list[str]:
    """Rows whose label is the quarter of the text that they come from."""
    rows = [f"{_TOPICS[4 * at // len(lines)]}\t{line.replace(chr(34), '')}" for at, line in enumerate(lines)]
    random.Random(0).shuffle(rows)
    return rows
