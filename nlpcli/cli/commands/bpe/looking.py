"""`bpe show` and `bpe trace`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from nlpcli.cli import options, output
from nlpcli.cli.commands.bpe import shared
from nlpcli.core.errors import NlpcliError

if TYPE_CHECKING:
    from nlpcli.tokenizers.bpe.tracing import Trace

_LONGEST_TRACE = 2000  # characters; the output grows with the square


@click.command(
    epilog=options.examples(
        "nlpcli bpe show book.tok -n 20",
        "nlpcli bpe show tokenizer.json --json",
        "nlpcli bpe show book.tok --vocab",
    )
)
@shared.tokenizer
@click.option("-n", "--top", "most", type=options.COUNT, metavar="N", help="Only the first N rows.")
@click.option("--vocab", is_flag=True, help="Print each id and its token instead.")
@shared.pattern
@options.as_json
@options.quiet
def show(path: Path, most: int | None, vocab: bool, pattern: str | None, as_json: bool) -> None:
    """Print the merge table: rank, left, right and count."""
    from nlpcli.tokenizers.bpe import load_tokenizer
    from nlpcli.tokenizers.bpe.labels import token_labels

    tokenizer = load_tokenizer(path, pattern)
    if not vocab:
        shared.write_merges(tokenizer, as_json, most=most)
        return
    rows = [(token_id, label) for token_id, label in enumerate(token_labels(tokenizer)) if label][:most]
    if as_json:
        output.write_table(["id", "token"], rows, as_json)
    else:
        output.write_text("".join([f"{token_id}\t{label}\n" for token_id, label in rows]))


@click.command(
    epilog=options.examples("nlpcli bpe trace lecture.tok lowest", 'nlpcli bpe trace book.tok "so unlikely"')
)
@shared.tokenizer
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@shared.special
@shared.pattern
@options.as_json
@options.quiet
def trace(path: Path, words: tuple[str, ...], special: bool, pattern: str | None, as_json: bool) -> None:
    """Show each merge as it applies to TEXT.

    A row has the rank, left, right, and the tokens after the merge.
    """
    if len(text := " ".join(words)) > _LONGEST_TRACE:
        raise NlpcliError(f"TEXT is longer than the limit of {_LONGEST_TRACE:,} characters; use bpe encode")
    from nlpcli.tokenizers.bpe import load_tokenizer
    from nlpcli.tokenizers.bpe.tracing import Trace, words_of

    tokenizer = load_tokenizer(path, pattern)
    traced = Trace(tokenizer, words_of(tokenizer, text, special), special=special)
    if as_json:
        output.write_json(step._asdict() for step in traced.steps())
    elif output.on_terminal():
        _print_trace(traced)
    else:
        for rank, left, right, tokens in traced.steps():
            output.write_text(f"{rank}\t{left or ''}\t{right or ''}\t{' '.join(tokens)}\n")


def _print_trace(traced: "Trace") -> None:
    from rich.table import Table
    from rich.text import Text

    table = Table("rank", "merge", "tokens", box=None, pad_edge=False)
    table.columns[0].justify, table.columns[2].overflow = "right", "fold"
    for rank, left, right, tokens in traced.steps():
        styles = ["bold reverse cyan" if is_new else "" for is_new in traced.is_new(rank)]
        merge = f"{left} + {right}" if left else "whole word" if rank else "start"
        table.add_row(f"{rank:,}", merge, Text(" ").join(map(Text, tokens, styles)))
    output.console().print(table)
