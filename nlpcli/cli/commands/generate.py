import time
from collections.abc import Iterator
from pathlib import Path

import click

from nlpcli.cli import options, output

_SECONDS_BETWEEN_WRITES = 0.02


@click.command(
    "generate",
    epilog=options.examples(
        'nlpcli generate bard.safetensors "ROMEO:" -n 400',
        "nlpcli generate names.safetensors --samples 20 --stop '\\n' --json",
        "head -3 poem.txt | nlpcli generate poems.safetensors - --temperature 0",
    ),
)
@click.argument("model_path", metavar="MODEL", type=options.PATH)
@click.argument("prompt", metavar="[PROMPT|-]", default="")
@click.option("-n", "--tokens", type=click.IntRange(0), default=400, metavar="N", help="[default: 400]")
@click.option("--samples", type=options.COUNT, default=1, metavar="N", help="Several at once, as one batch.")
@click.option(
    "-t",
    "--temperature",
    type=options.Number(0),
    default=0.8,
    metavar="T",
    help="0 is greedy.  [default: 0.8]",
)
@click.option("--top-k", type=options.COUNT, metavar="K", help="Choose among the K likeliest tokens.")
@click.option(
    "--top-p",
    type=options.Number(0, 1, min_open=True),
    metavar="P",
    help="Or the likeliest that add up to P.",
)
@click.option("--stop", multiple=True, metavar="TEXT", help="End before this; \\n is a line end.")
@click.option("--no-prompt", is_flag=True, help="Print only the continuation.")
@options.seed(default=None)
@options.encoding
@options.as_json
@options.quiet
def command(
    model_path: Path,
    prompt: str,
    tokens: int,
    samples: int,
    temperature: float,
    top_k: int | None,
    top_p: float | None,
    stop: tuple[str, ...],
    no_prompt: bool,
    seed: int | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Continue a prompt with a language model.

    The prompt is an argument, or - for standard input. The text streams out as it is made.
    """
    from nlpcli.files.sources import find_source
    from nlpcli.files.text import read_text
    from nlpcli.tasks.language.generation import Sampling, generate
    from nlpcli.tasks.language.model import LanguageModel

    if "" in stop:
        raise click.UsageError("--stop cannot be empty.")
    model = LanguageModel.load(model_path)
    if prompt == "-":
        prompt = "".join(read_text(find_source("-"), encoding))
    stops = [form for text in stop for form in {text, text.replace("\\n", "\n")}]
    steps = generate(model, prompt, tokens, Sampling(temperature, top_k, top_p, seed), samples, stops)
    if as_json:
        texts = ["".join(pieces) for pieces in zip(*steps, strict=True)] or [""] * samples
        output.write_json({"sample": n, "prompt": prompt, "text": text} for n, text in enumerate(texts, 1))
    else:
        _stream(steps, "" if no_prompt else prompt, samples)


def _stream(steps: Iterator[list[str]], opening: str, samples: int) -> None:
    """Print the first sample as it grows, and the others after it."""
    pending = [[f"--- sample {n} ---\n" if samples > 1 else "", opening] for n in range(1, samples + 1)]
    last_written, written_at = "", 0.0
    for texts in steps:
        for pieces, text in zip(pending, texts, strict=True):
            pieces.append(text)
        if time.monotonic() - written_at > _SECONDS_BETWEEN_WRITES and (text := "".join(pending[0])):
            output.write_text(text)
            pending[0].clear()
            last_written, written_at = text, time.monotonic()
    for pieces in pending:
        text = "".join(pieces)
        output.write_text(text if (text or last_written).endswith("\n") else text + "\n")
