import dataclasses
from pathlib import Path

import click

from nlpcli.cli import options, output


@click.command(
    "eval",
    epilog=options.examples(
        "nlpcli eval bard.safetensors sonnets.txt",
        "nlpcli eval news.safetensors test.txt --json | jq .perplexity",
    ),
)
@click.argument("model_path", metavar="MODEL", type=options.PATH)
@options.files
@options.threads
@options.encoding
@options.as_json
@options.quiet
def command(
    model_path: Path, files: tuple[str, ...], threads: int | None, encoding: str, as_json: bool
) -> None:
    """Measure a model on data that it has not seen.

    A language model gets its loss in nats a token, perplexity, and bits a byte. Only the last can be compared
    across tokenizers; it also charges for spelling each unknown word.
    """
    from nlpcli.files.sources import find_sources
    from nlpcli.files.text import read_text
    from nlpcli.tasks.language.evaluation import evaluate
    from nlpcli.tasks.language.model import LanguageModel

    model = LanguageModel.load(model_path)
    texts = [read_text(source, encoding) for source in find_sources(files)]
    output.write_summary(dataclasses.asdict(evaluate(model, texts, threads)), as_json)
