from pathlib import Path
from typing import Any

import click

from nlpcli.cli import options, vector_options
from nlpcli.vectors import settings


@click.command(
    "word2vec",
    epilog=options.examples(
        "nlpcli word2vec book.txt -o book.safetensors",
        "nlpcli word2vec corpus:shakespeare -o bard.bin --method cbow --dim 50 --tui",
        "nlpcli vectors neighbors bard.bin king",
    ),
)
@options.files
@click.option(
    "-o",
    "--output",
    "path",
    type=options.PATH,
    required=True,
    metavar="VEC",
    help="Where to save: .txt, .vec and .bin are word2vec's formats.",
)
@click.option(
    "--method",
    "--model",
    type=click.Choice(settings.METHODS),
    default="skipgram",
    help="Predict from each context word, or from their mean.  [default: skipgram]",
)
@click.option(
    "--dim",
    type=click.IntRange(1, settings.MAX_DIM),
    default=settings.DEFAULT_DIM,
    metavar="N",
    help=f"Dimensions.  [default: {settings.DEFAULT_DIM}]",
)
@click.option(
    "--epochs", type=options.COUNT, metavar="N", help="Passes over the text.  [default: more for less text]"
)
@click.option(
    "--negatives",
    type=click.IntRange(1, settings.MAX_NEGATIVES),
    default=settings.Word2VecSettings.negatives,
    metavar="N",
    help=f"Noise words for each window.  [default: {settings.Word2VecSettings.negatives}]",
)
@click.option("--learning-rate", type=options.POSITIVE, metavar="RATE", help="At the start; it falls to 0.")
@vector_options.text_options
def command(
    files: tuple[str, ...],
    path: Path,
    lean: bool | None,
    threads: int | None,
    encoding: str,
    tui: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Word vectors by prediction: skip-gram or CBOW.

    Each word learns to tell its real neighbours from noise words (negative sampling). With
    --threads 1, the same text and seed give the same file.
    """
    from nlpcli.files.sources import find_sources
    from nlpcli.vectors.jobs import Request

    request = Request(find_sources(files), settings.Word2VecSettings(**chosen), encoding, threads, lean=lean)
    vector_options.run(request, path, tui, as_json)
