import dataclasses

from nlpcli.cli import output
from nlpcli.cli.answers import Query
from nlpcli.tasks.language import evaluation
from nlpcli.tasks.language.model import LanguageModel


def evaluate(model: LanguageModel, query: Query) -> None:
    found = evaluation.evaluate(model, *query.sources, encoding=query.encoding, threads=query.threads)
    output.write_summary(dataclasses.asdict(found), query.as_json)
