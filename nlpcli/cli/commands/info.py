from pathlib import Path

import click

from nlpcli.cli import options, output


@click.command(
    "info", epilog=options.examples("nlpcli info bard.safetensors", "nlpcli info words.safetensors --json")
)
@click.argument("path", metavar="MODEL|TOK|VEC", type=options.PATH)
@options.as_json
@options.quiet
def command(path: Path, as_json: bool) -> None:
    """Describe a model, tokenizer or vector file."""
    from nlpcli.tasks.artefacts import describe_file

    output.write_summary(describe_file(path), as_json)
