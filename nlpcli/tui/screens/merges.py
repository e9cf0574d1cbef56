"""The merge screen: step through a tokenizer's merges, see what each does, and choose a size by eye."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from nlpcli.core.errors import NlpcliError
from nlpcli.core.events import Control, Event, Finished, Job, Note, Progress, Snapshot
from nlpcli.core.wording import byte_size, counted
from nlpcli.render.lines import Line
from nlpcli.render.palette import Palette
from nlpcli.render.plot import Chart, Curve
from nlpcli.tokenizers.bpe import BytePairTokenizer, save_tokenizer
from nlpcli.tokenizers.bpe.training import Counted, Request, train
from nlpcli.tui.dialogs import Question
from nlpcli.tui.feed import TextFeed
from nlpcli.tui.page import Page
from nlpcli.tui.screens.merges_state import (
    ANY_SENTENCE,
    LONGEST_SENTENCE,
    MergesState,
    Sample,
    first_sentence,
    sentences_of,
)
from nlpcli.tui.text import plain
from nlpcli.tui.widgets.canvas import Canvas, Plot
from nlpcli.tui.widgets.field import TextField
from nlpcli.tui.widgets.merge_table import MergeTable
from nlpcli.tui.widgets.merge_views import pair_table, token_segments, word_table, wrapped

_SAMPLE_CHARACTERS = 200_000
_SECONDS_A_STEP = 0.8
_CURVE_POINTS = 600


class MergesPage(Page):
    TAB = "merges"
    FIRST_FOCUS = "MergeTable"
    EXPLANATION = (
        "BPE starts from single symbols, merges the commonest adjacent pair, and repeats. Everything here is "
        "shown as of the merge under the cursor, and what that merge made is highlighted. ␣ is a space, </w> "
        "the end of a word, and \\xce part of a character. The curve shows what a larger vocabulary buys: "
        "where it flattens, save the tokenizer at that size."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "right", "skip(1)", "change", key_display="←→", tooltip="Go to a merge that changes the sentence"
        ),
        Binding("left", "skip(-1)", show=False),
        Binding("space", "play", "play", tooltip="Step through the merges, or stop"),
        Binding("e", "type('sentence')", "sentence", tooltip="Type a sentence of your own"),
        Binding("n", "next_line", "next line", tooltip="Take the next line of the text as the sentence"),
        Binding("slash", "type('search')", "search", tooltip="Find the merges whose token holds some text"),
        Binding("g", "ask_size", "size", tooltip="Go to a vocabulary size"),
        Binding("s", "ask_name", "save", tooltip="Save the tokenizer as of this merge"),
        Binding("f", "finish", "finish", tooltip="Stop learning, and keep the merges so far"),
    ]
    SCOPED_CSS = False
    DEFAULT_CSS = """
    MergesPage {
        #sentence-panel { height: 6; }
        #table-panel { width: 5fr; }
        #beside { width: 6fr; }
        #lecture { height: 1fr; }
        #words, #pairs { width: 1fr; }
        Canvas { height: 1fr; }
    }
    .-short MergesPage #sentence-panel { height: 5; }
    """

    def __init__(
        self,
        tokenizer: BytePairTokenizer | None,
        path: Path | None = None,
        feed: TextFeed | None = None,
        *,
        sentence: str = ANY_SENTENCE,
        job: Job | None = None,
    ) -> None:
        """With a `job`, which reports as `training.train` does, the tokenizer comes from it."""
        super().__init__()
        self.state = MergesState(tokenizer, sentence, Sample(tokenizer)) if tokenizer else None
        self.path, self._feed, self._job_to_run = path, feed, job
        self._training_words: dict[bytes, int] = {}
        self._line = 0
        self._first_sentence, self._is_playing = sentence, False
        self.table = MergeTable()

    @classmethod
    def training(cls, request: Request, sentence: str | None = None) -> Self:
        """A screen that trains. The request's sources must be `held`."""
        return cls(None, sentence=sentence or first_sentence(request), job=partial(train, request))

    def compose(self) -> ComposeResult:
        with Vertical(id="sentence-panel", classes="panel"):
            self._field = TextField(self._first_sentence, "type a sentence", id="sentence")
            self._field.max_length = LONGEST_SENTENCE
            yield self._field
            yield Canvas(self._draw_sentence)
        with Horizontal():
            with Vertical(id="table-panel", classes="panel"):
                yield self.table
                yield TextField(placeholder="/ to search", id="search")
            with Vertical(id="beside"):
                with Horizontal(id="lecture"):
                    yield Canvas(self._draw_words, id="words", classes="panel")
                    yield Canvas(self._draw_pairs, id="pairs", classes="panel")
                yield Plot("no merges yet", classes="panel")

    def on_focus(self) -> None:
        self.table.focus()  # as when Escape leaves a field

    def on_mount(self) -> None:
        self._player = self.set_interval(_SECONDS_A_STEP, self._step, pause=True)
        for selector, title in {
            "#table-panel": "Merges",
            "#words": "Words",
            "#pairs": "Pairs to merge next",
        }.items():
            self.query_one(selector).border_title = title
        self.query_one("#lecture").display = False
        if self.state:
            self.table.fill(self.state.tokenizer)
        if self._job_to_run:
            self.run_job(self._job_to_run, Control(wants_snapshots=True))
        if self._feed:
            self._reading = self.set_interval(0.05, partial(self._read, self._feed))

    def job_reported(self, events: list[Event]) -> None:
        latest = None
        for event in events:
            match event:
                case Counted(words):
                    self._training_words = words
                case Snapshot(BytePairTokenizer() as tokenizer):
                    latest = tokenizer
                case Progress(done=done, unit="bytes"):
                    self.table.waiting = f"counting words… {byte_size(done)}"
                    self.table.redraw()
                case Note(text) if latest or self.state:
                    self.notify(text)
                case Finished(path=path):
                    self.path = Path(path) if path else None
                    self.query_one("#table-panel").border_subtitle = plain(
                        f"saved {path}" if path else "s saves"
                    )
        if latest:
            self.state = MergesState(latest, self._field.value, Sample(latest, self._training_words))
            self.table.fill(latest)

    def job_ended(self, error: str | None) -> None:
        super().job_ended(error)
        self.table.waiting = "training failed"
        self.table.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"finish": self.is_busy, "next_line": self._feed is not None}.get(action, True)

    def action_skip(self, direction: int) -> None:
        if self.state:
            ranks = [0, *(rank for rank in self.state.sentence_trace.ranks if rank < len(self.state.sizes))]
            further = [rank for rank in ranks[::direction] if (rank - self.table.rank) * direction > 0]
            self.table.go(further[0] if further else self.table.rank)

    def action_play(self) -> None:
        self._is_playing = not self._is_playing
        if self._is_playing and self.state and self.table.rank == self.state.tokenizer.merge_count:
            self.table.go(0)
        self._player.reset() if self._is_playing else self._player.pause()

    def action_type(self, field: str) -> None:
        self.query_one(f"#{field}").focus()

    def action_next_line(self) -> None:
        if self.state and (lines := sentences_of(self.state.sample.text)):
            self._field.value, self._line = lines[self._line % len(lines)], self._line + 1

    def action_finish(self) -> None:
        if self.job:
            self.job.finish_now()

    def action_ask_size(self) -> None:
        if self.state:
            sizes = self.state.sizes
            self.app.push_screen(Question("Vocabulary size", f"{sizes[0]} to {sizes[-1]}"), self._go_to_size)

    def action_ask_name(self) -> None:
        if self.state:
            size = int(self.state.sizes[self.table.rank])
            name = f"{self.path.stem if self.path else 'tokenizer'}-{size}.tok"
            question = Question(
                f"Save {counted(size, 'token')} as", ".tok, .json, .tiktoken or .codes", value=name
            )
            self.app.push_screen(question, partial(self._save, self.state.tokenizer, size))

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        if event.input is not self._field:
            self.table.search(event.value)
        elif self.state:
            self.state = replace(self.state, sentence=event.value)
        self._show()

    @on(Input.Submitted)
    def _back_to_table(self) -> None:
        self.table.focus()

    @on(MergeTable.Moved)
    def _show(self) -> None:
        if (state := self.state) is None:
            return
        rank, (measured, ratios) = self.table.rank, state.curve
        tokens = counted(len(state.sentence_trace.tokens(rank)), "token")
        title = f"After {counted(rank, 'merge')}, with a vocabulary of {state.sizes[rank]:,}: {tokens}"
        self.query_one("#sentence-panel").border_title = title
        self.query_one("#lecture").display = state.sample.has_few_words
        points = np.linspace(0, len(ratios) - 1, _CURVE_POINTS).round().astype(int)
        name = f"{ratios[rank]:.2f} bytes a token" if np.isfinite(ratios[rank]) else ""
        curve = Curve(name, state.sizes[points], ratios[points])
        plot = self.query_one(Plot)
        plot.border_title = f"Bytes a token, on {measured}"
        plot.show(Chart([curve], x_label="vocabulary size", cursor=float(state.sizes[rank])))
        for canvas in self.query(Canvas):
            canvas.redraw()

    def _draw_sentence(self, width: int, height: int, palette: Palette) -> list[Line]:
        tokens = token_segments(self.state.sentence_trace, self.table.rank, palette) if self.state else []
        return wrapped(tokens, width, height)

    def _draw_words(self, width: int, height: int, palette: Palette) -> list[Line]:
        state = self.state
        return word_table(state.sample.trace, self.table.rank, width, height, palette) if state else []

    def _draw_pairs(self, width: int, height: int, palette: Palette) -> list[Line]:
        pairs = self.state.sample.trace.pair_counts(self.table.rank) if self.state else []
        return pair_table(pairs[:height], width, palette)

    def _step(self) -> None:
        before = self.table.rank
        self.table.action_move(1)
        if self.state and self.table.rank == before:
            self._is_playing = False
            self._player.pause()

    def _read(self, feed: TextFeed) -> None:
        """Take what has come, up to a sample's worth."""
        if (state := self.state) is None:
            return
        sample = state.sample.text
        while len(sample) < _SAMPLE_CHARACTERS and (text := feed.take()):
            sample += text
        if sample != state.sample.text:
            self.state = replace(state, sample=Sample.of_text(state.tokenizer, sample))
            if not self._line:
                self.action_next_line()
            self._show()
        if feed.has_ended or len(sample) >= _SAMPLE_CHARACTERS:
            self._reading.stop()
            if feed.error:
                self.notify(feed.error, severity="error")

    def _go_to_size(self, answer: str | None) -> None:
        digits = (answer or "").replace(",", "").strip()
        if self.state and digits.isdecimal() and len(digits) < 19:
            self.table.go(max(int(np.searchsorted(self.state.sizes, int(digits), "right")) - 1, 0))
        elif answer:
            self.notify(f"{answer} is not a size; type a number such as 2000", severity="error")

    def _save(self, tokenizer: BytePairTokenizer, size: int, name: str | None) -> None:
        if not name:
            return
        try:
            if (target := Path(name).expanduser()).exists():
                raise NlpcliError(f"{name}: exists already; choose another name")
            save_tokenizer(tokenizer.cut_to(size), target)
        except (NlpcliError, OSError) as error:
            self.notify(str(error), severity="error")
            return
        self.notify(f"Saved {counted(size, 'token')} as {name}")
        if self.path:
            self.show_command("bpe", "convert", self.path, name, "--vocab-size", size)
