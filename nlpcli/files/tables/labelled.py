"""Texts with a label each, checked for the mistakes that would train a wrong model without a word."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from nlpcli.core.errors import NlpcliError
from nlpcli.core.wording import counted
from nlpcli.files.sources import Input, find_sources, names_of
from nlpcli.files.tables.options import Columns, Precedent, TableOptions
from nlpcli.files.tables.reading import open_labelled

_LABELS_SHOWN = 8


@dataclass
class Examples:
    """Parallel lists, with an item for each row."""

    texts: list[str]
    labels: list[str]
    name: str = "the examples"
    files: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    columns: Columns | None = None
    description: str = "texts and labels"
    remarks: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.files[row]}, line {self.lines[row]}" if self.lines else f"{self.name}, row {row + 1}"

    def only(self, rows: list[int]) -> "Examples":
        def chosen(values: list[Any]) -> list[Any]:
            return [values[row] for row in rows] if values else []

        texts, labels = chosen(self.texts), chosen(self.labels)
        return replace(self, texts=texts, labels=labels, files=chosen(self.files), lines=chosen(self.lines))

    def summary(self) -> str:
        """`a.csv: 5 rows (CSV, text in "review", label in "class"); 2 labels: pos 3, neg 2`."""
        counts = Counter(self.labels)
        shown = [f"{label[:40]} {count:,}" for label, count in counts.most_common(_LABELS_SHOWN)]
        more = f" and {len(counts) - len(shown):,} more" if len(counts) > len(shown) else ""
        return (
            f"{self.name}: {counted(len(self.texts), 'row')} ({self.description}); "
            f"{counted(len(counts), 'label')}: {', '.join(shown)}{more}"
        )


def read_examples(
    inputs: Iterable[Input], options: TableOptions | None = None, precedent: Precedent | None = None
) -> Examples:
    options, precedent = options or TableOptions(), precedent or Precedent()
    sources = find_sources(inputs)
    examples = Examples([], [], names_of(sources))
    descriptions = []
    for source in sources:
        table = open_labelled(source, options, precedent)
        records = list(chain.from_iterable(table.batches()))
        tidied = {label: " ".join(label.split()) for label in {record.label for record in records}}
        kept = [record for record in records if tidied[record.label]]
        if not kept:
            raise NlpcliError(f"{source.name}: has no row with a label ({table.description})")
        if unlabelled := [record.line for record in records if not tidied[record.label]]:
            table.remarks.append(
                f"left out {counted(len(unlabelled), 'row')} with no label, from line {unlabelled[0]}"
            )
        if empty := [record.line for record in kept if not record.text.strip()]:
            table.remarks.append(f"kept {counted(len(empty), 'row')} with no text, from line {empty[0]}")
        examples.texts += [record.text.strip() for record in kept]
        examples.labels += [tidied[record.label] for record in kept]
        examples.lines += [record.line for record in kept]
        examples.files += [source.name] * len(kept)
        examples.columns = examples.columns or table.columns
        examples.remarks += [f"{source.name}: {remark}" for remark in table.remarks]
        descriptions.append(table.description)
    examples.description = "; ".join(dict.fromkeys(descriptions))
    _refuse_identifiers(examples, precedent)
    if options.similar_labels != "keep":
        _unify_spellings(examples, precedent, merge=options.similar_labels == "merge")
        _refuse_joined_labels(examples, precedent)
    return examples


def _refuse_identifiers(examples: Examples, precedent: Precedent) -> None:
    counts = Counter(examples.labels)
    lone = [label for label, count in counts.items() if count == 1 and label not in precedent.labels]
    if len(lone) > max(len(examples.labels) / 2, 3):
        raise NlpcliError(
            f"{examples.name}: {len(lone):,} of its {len(examples.labels):,} rows have a label of their own, "
            f'such as "{lone[0][:40]}", so these look like ids or texts ({examples.description}); '
            "name the column of labels with --label, or for pairs of texts pass --task seq2seq"
        )


def _unify_spellings(examples: Examples, precedent: Precedent, merge: bool) -> None:
    """`Pos` beside `pos`, or `1.0` beside `1`, may be one label or two. A model's own labels settle it."""
    usual = {_plainest(label): label for label in precedent.labels}
    respelled = {}
    for label, _ in Counter(examples.labels).most_common():
        other = usual.setdefault(_plainest(label), label)
        if label == other or label in precedent.labels:
            continue
        if not merge and other not in precedent.labels:
            raise NlpcliError(
                f'{examples.place(examples.labels.index(label))}: the label "{label}" is also spelled '
                f'"{other}"; spell it one way, or pass --similar-labels merge (or keep, if they are two)'
            )
        respelled[label] = other
        examples.remarks.append(f'{examples.name}: took the label "{label}" for "{other}"')
    examples.labels = [respelled.get(label, label) for label in examples.labels]


def _plainest(label: str) -> str:
    folded = unicodedata.normalize("NFKC", label).casefold().strip("\u200b\ufeff'\"").removesuffix(".")
    return re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", folded)


def _refuse_joined_labels(examples: Examples, precedent: Precedent) -> None:
    labels = dict.fromkeys(examples.labels)
    known = {*labels, *precedent.labels}
    for label in labels:
        parts = [part.strip(" []'\"") for part in re.split(r"[,;|+]|\s/\s", label)]
        is_list = label[0] + label[-1] == "[]" or "|" in label
        if (
            len(parts) > 1
            and all(parts)
            and label not in precedent.labels
            and (is_list or known.issuperset(parts))
        ):
            raise NlpcliError(
                f'{examples.place(examples.labels.index(label))}: "{label[:60]}" looks like several '
                "labels, but a classifier takes one for each text; keep one, or pass --similar-labels keep"
            )
