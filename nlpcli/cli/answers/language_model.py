import dataclasses

from nlpcli.cli import output
from nlpcli.cli.answers import Query
from nlpcli.files.text import read_text
from nlpcli.tasks.language import evaluation
from nlpcli.tasks.language.model import LanguageModel


def evaluate(model: LanguageModel, query: Query) -> None:
    texts = [read_text(source, query.encoding) for source in query.sources]
    output.write_summary(dataclasses.asdict(evaluation.evaluate(model, texts, query.threads)), query.as_json)
