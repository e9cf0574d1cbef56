"""The options that say how to read a table. Each is None unless given, and is then found out."""

from collections.abc import Callable
from typing import Any

import click

FORMATS = ["csv", "tsv", "jsonl", "fasttext", "conllu", "conll"]

_text = click.option("--text", metavar="COLUMN", help="The column of texts: its name, or its number from 1.")
_label = click.option("--label", metavar="COLUMN", help="The column of labels.")
_header = click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
_similar_labels = click.option(
    "--similar-labels", type=click.Choice(["merge", "keep"]), help="For such labels as Pos beside pos."
)


def _format(*more: str) -> Any:
    return click.option(
        "--format", type=click.Choice([*FORMATS, *more]), help="Otherwise the extension tells."
    )


def labelled(command: Callable[..., None]) -> Callable[..., None]:
    decorated: Callable[..., None] = _format()(_text(_label(_header(_similar_labels(command)))))
    return decorated


def unlabelled(command: Callable[..., None]) -> Callable[..., None]:
    decorated: Callable[..., None] = _format("lines")(_text(_header(command)))
    return decorated
