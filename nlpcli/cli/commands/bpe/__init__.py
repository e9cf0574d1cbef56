import click

from nlpcli.cli import options
from nlpcli.cli.commands.bpe import coding, convert, looking, train


@click.group(
    "bpe",
    commands=[train.command, coding.encode, coding.decode, looking.show, looking.trace, convert.command],
    epilog=options.examples(
        "nlpcli bpe train book.txt -o book.tok --vocab-size 4000",
        'echo "Once upon a time" | nlpcli bpe encode book.tok',
        "nlpcli bpe trace book.tok unbelievable",
    ),
)
def command() -> None:
    """Learn, apply, inspect and convert subword tokenizers.

    TOK is a file that bpe train made, a Hugging Face .json, a .tiktoken, or subword-nmt's .codes.
    """
