"""A plain reader of the two benchmark sets, so that the peers and the true tags do not depend on ours."""

import gzip
from pathlib import Path


def read_sentences(path):
    """(words, tags) for each sentence: UPOS from CoNLL-U, and otherwise the last column."""
    path = Path(path)
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    for block in data.decode().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if "\t" in line]
        if ".conllu" in path.suffixes:
            rows = [(row[1], row[3]) for row in rows if row[0].isdigit()]
        if rows:
            yield [row[0] for row in rows], [row[-1] for row in rows]
