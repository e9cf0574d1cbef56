"""Which screens a saved file opens on. Only the code for that kind of file is imported."""

from pathlib import Path
from typing import Any

from nlpcli.tasks.artefacts import load_artefact
from nlpcli.tui.feed import TextFeed
from nlpcli.tui.page import Page


def pages_for(path: Path, feed: TextFeed | None) -> list[Page]:
    """The first is the one to show."""
    model = load_artefact(path)
    return _model_pages(model, path, feed)


def _model_pages(model: Any, path: Path, feed: TextFeed | None) -> list[Page]:
    from nlpcli.tui.screens.states.page import StatesPage
    from nlpcli.tui.screens.training.page import TrainingPage
    from nlpcli.tui.screens.training.record import RunRecord

    pages: list[Page] = [StatesPage(model, str(path), feed)]
    return [*pages, TrainingPage(record=RunRecord.of_model(model, path))]
