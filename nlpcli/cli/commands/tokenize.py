from typing import TYPE_CHECKING

import click

from nlpcli.cli import options, output
from nlpcli.render.visible import tsv_field

if TYPE_CHECKING:
    from collections.abc import Callable

    from nlpcli.tokenizers.splitting import Splitter


@click.command(
    "tokenize",
    epilog=options.examples(
        'echo "I like this movie so much." | nlpcli tokenize',
        "nlpcli tokenize book.txt --lower --counts | head",
        "nlpcli tokenize train.txt --counts --min-count 3 > vocab.tsv",
        "nlpcli tokenize test.txt --vocab vocab.tsv",
    ),
)
@options.files
@click.option(
    "--unit",
    type=click.Choice(["word", "whitespace", "char"]),
    default="word",
    show_default=True,
    help="Words and punctuation, whatever lies between spaces, or characters.",
)
@click.option("--lower", is_flag=True, help="Fold to lower case.")
@click.option("--min-count", type=options.COUNT, metavar="N", help="Rarer tokens become <UNK>.")
@click.option(
    "--vocab-size",
    type=options.Whole(3),
    metavar="N",
    help="Keep at most this many tokens, counting <UNK> and the line end, as train does.",
)
@click.option(
    "--vocab", type=options.INPUT, metavar="FILE", help="Tokens that start no line of FILE become <UNK>."
)
@click.option("--counts", is_flag=True, help="Print a table of tokens and counts, commonest first.")
@options.encoding
@options.as_json
@options.quiet
def command(
    files: tuple[str, ...],
    unit: str,
    lower: bool,
    min_count: int | None,
    vocab_size: int | None,
    vocab: str | None,
    counts: bool,
    encoding: str,
    as_json: bool,
) -> None:
    """Split text into words or characters, as the other commands do.

    It prints a line of tokens for each line. With --min-count or --vocab-size it reads everything first.
    """
    options.at_most_one(vocab=vocab, min_count=min_count)
    options.at_most_one(vocab=vocab, vocab_size=vocab_size)
    from nlpcli.files.sources import find_sources
    from nlpcli.tokenizers.listing import Listing
    from nlpcli.tokenizers.splitting import Splitter

    sources, splitter = find_sources(files), Splitter(unit, lower)
    if vocab == "-" and any(source.is_stdin for source in sources):
        raise click.UsageError("standard input cannot be both the text and --vocab.")
    listing = Listing(
        sources, splitter, encoding, _read_vocabulary(vocab, splitter, encoding) if vocab else None
    )
    if min_count or vocab_size:
        listing = listing.keeping_commonest(min_count or 1, vocab_size)
    if counts:
        rows = listing.counts()
        if output.on_terminal() and not as_json:
            output.write_text("".join([f"{count:11,}  {listing.label(token)}\n" for token, count in rows]))
        else:
            output.write_table(["token", "count"], rows, as_json)
    elif as_json:
        for lines in listing.token_lists():
            output.write_json({"tokens": tokens} for tokens in lines)
    else:
        for text in listing.lines():
            output.write_text(text.decode()) if output.on_terminal() else output.write_bytes(text)


def _read_vocabulary(name: str, splitter: "Splitter", encoding: str) -> "Callable[[str], bool]":
    """A token starts each line, and may be followed by a count. `--counts` writes them escaped, as TSV."""
    from nlpcli.core.errors import NlpcliError
    from nlpcli.files.sources import find_source
    from nlpcli.files.text import read_lines

    lines = [splitter.fold(line) for batch in read_lines(find_source(name), encoding) for line in batch]
    known = {line.partition("\t")[0] if "\t" in line else "".join(line.split()[:1]) or line for line in lines}
    if not known - {""}:
        raise NlpcliError(f"{name}: is empty; it should have a token on each line")
    return lambda token: token in known or tsv_field(token) in known
