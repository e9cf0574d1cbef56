import dataclasses
from collections.abc import Iterator
from typing import Any

from nlpcli.cli import output
from nlpcli.cli.answers import Query
from nlpcli.core.threads import Pool
from nlpcli.tasks.seq2seq import evaluation
from nlpcli.tasks.seq2seq.model import Translator
from nlpcli.tasks.seq2seq.pairs import numbered_lines, source_of
from nlpcli.tasks.seq2seq.translation import DEFAULT_BEAM, Translation, translations

_NOTHING = Translation("", 1.0)


def predict(model: Translator, query: Query, *, beam: int = DEFAULT_BEAM, top: int | None = None) -> None:
    for ranked_lines in _translated(model, query, beam, top or 1):
        if query.as_json:
            output.write_json(_record(ranked, top) for ranked in ranked_lines)
        elif top is None:
            output.write_text("".join([f"{ranked[0].text if ranked else ''}\n" for ranked in ranked_lines]))
        else:
            output.write_tsv(
                [cell for each in ranked for cell in (each.text, each.probability)] for ranked in ranked_lines
            )


def evaluate(
    model: Translator, query: Query, *, beam: int = DEFAULT_BEAM, bleu_tokens: str | None = None
) -> None:
    found = evaluation.evaluate(model, query.sources, beam, bleu_tokens, query.encoding, query.threads)
    output.write_summary(dataclasses.asdict(found), query.as_json)


def _translated(model: Translator, query: Query, beam: int, top: int) -> Iterator[list[list[Translation]]]:
    has_seen_tab = False
    with Pool(query.threads) as pool:
        for lines in numbered_lines(query.sources, query.encoding):
            if not has_seen_tab and (has_seen_tab := any("\t" in line.strip() for line in lines.texts)):
                output.say("lines with a tab are taken as pairs: only the source, before the tab, is read")
            found = translations(model, list(map(source_of, lines.texts)), beam, pool, lines.place, top)
            for index, ranked in enumerate(found):
                if ranked and not ranked[0].known:
                    output.say(f"{lines.place(index)}: the model knows none of its {model.source.unit}s")
                if ranked and not ranked[0].has_ended:
                    output.say(f"{lines.place(index)}: the model never ended this output, so it was stopped")
            yield found


def _record(ranked: list[Translation], top: int | None) -> dict[str, Any]:
    record = dataclasses.asdict(ranked[0] if ranked else _NOTHING)
    return record if top is None else record | {"top": list(map(dataclasses.asdict, ranked))}
