"""What `nlpcli inspect` prints when it ranks units."""

from dataclasses import dataclass
from pathlib import Path

from nlpcli.cli import output
from nlpcli.cli.inspecting import Selection, draw_text
from nlpcli.core.wording import counted
from nlpcli.render.shell import command_line
from nlpcli.tasks.insight.targets import Target
from nlpcli.tasks.insight.units import Ranked, Scores, find_units, measure_memory, ranked, telling_passage
from nlpcli.tasks.tracing import Traceable

_STEERING_VALUE = 2


@dataclass(frozen=True)
class Ranking:
    """With no `layer` all of them compete, and with no `signal` the states do."""

    model: Traceable
    text: str
    layer: int | None
    signal: str | None
    top: int
    as_json: bool
    threads: int | None

    def by_memory(self) -> None:
        output.say(f"units by how many tokens they remember, on {counted(len(self.text), 'character')}")
        self._print(measure_memory(self.model, self.text, self._signals, self.threads), "memory")

    def by_target(self, target: Target, model_path: Path) -> None:
        output.say(f"units by how they follow {target.about}, on {counted(len(self.text), 'character')}")
        finding = find_units(self.model, self.text, target, self._signals, self.threads)
        best = self._print(finding.scores, "correlation")
        if self.as_json or not output.on_terminal():
            return
        output.write_text("\n")
        selection = Selection(self.model, best.layer, best.signal, [best.unit])
        draw_text(selection, telling_passage(self.model, self.text, finding, best))
        if self.model.predicts_tokens:
            clamp = f"{best.layer}:{best.unit}={_STEERING_VALUE if best.score > 0 else -_STEERING_VALUE}"
            output.say(f"to steer with it: {command_line('generate', model_path, '--clamp', clamp)}")

    @property
    def _signals(self) -> list[str]:
        return [self.signal] if self.signal else []

    def _print(self, scores: Scores, measure: str) -> Ranked:
        rows = [row for row in ranked(scores) if self.layer in (None, row.layer)][: self.top]
        output.write_table(["layer", "signal", "unit", measure], rows, self.as_json)
        return rows[0]
