"""A whole training run of a language model: read, choose settings, train, save."""

import dataclasses
import time
from collections.abc import Generator
from pathlib import Path

from nlpcli.core.events import Control, Event, Finished, Note, Started
from nlpcli.core.limits import require_memory
from nlpcli.core.threads import Pool
from nlpcli.core.wording import counted, duration, short_count
from nlpcli.files.sources import names_of
from nlpcli.nn.layer import random_start, shapes_only
from nlpcli.nn.trainer import Trainer
from nlpcli.tasks.checkpoints import Checkpoint, save_finished, train_with_checkpoints
from nlpcli.tasks.language import defaults
from nlpcli.tasks.language.corpus import Corpus, read_corpus
from nlpcli.tasks.language.evaluation import perplexity, total_loss
from nlpcli.tasks.language.lesson import Batches, NextToken
from nlpcli.tasks.language.model import KIND, LanguageModel
from nlpcli.tasks.pretrained import Pretrained
from nlpcli.tasks.request import Choices, Request
from nlpcli.tokenizers.stored import reader_named
from nlpcli.tokenizers.vocabulary import Vocabulary


def train_language_model(
    request: Request, control: Control | None = None
) -> Generator[Event, None, LanguageModel]:
    """A job whose value is the trained model."""
    began, choices, destination = time.perf_counter(), request.choices, request.destination
    request.check()
    if destination.resume is not None:
        choices, corpus, lesson, trainer = yield from _resume(
            request, Checkpoint.load(destination.resume, KIND)
        )
    else:
        corpus, lesson, trainer = yield from _begin(request)
    model, batches = lesson.network, lesson.batches
    yield Started(model.title, "tokens", {"unigram": corpus.unigram_loss()})

    sizes = {"batch": batches.batch, "window": batches.window}
    facts = {"data_hash": corpus.data_hash, "choices": choices.given(), **sizes}
    with Pool(request.threads or trainer.recipe.parts) as pool:
        yield from train_with_checkpoints(model, trainer, destination, facts, control or Control(), pool)
        save_finished(model, destination)
        loss = total_loss(model, [corpus.held_out], pool) / len(corpus.held_out)
    text = "training" if corpus.held_out is corpus.training else "held-out"
    path = str(destination.output) if destination.output else None
    yield Finished(
        f"{f'saved {path}' if path else 'done'} after {duration(time.perf_counter() - began)}: "
        f"loss {loss:.4f} on all the {text} text, perplexity {perplexity(loss):,.2f}",
        path,
        {"loss": loss, "perplexity": perplexity(loss), "tokens_seen": trainer.at.seen},
    )
    return model


def _begin(request: Request) -> Generator[Event, None, tuple[Corpus, NextToken, Trainer]]:
    choices, pretrained = request.choices, None
    if request.init is not None:
        model = LanguageModel.load(request.init)
        choices.must_agree_with(_fixed_settings(model), f"{request.init} settles it")
        corpus = yield from read_corpus(request, model.tokenizer)
        model.set_dropout(defaults.choose_architecture(corpus, choices, None).dropout)
    else:
        unit = choices.tokenizer or ("word" if choices.vectors else "char")
        corpus = yield from read_corpus(request, reader_named(unit, bool(choices.lower), choices.pattern))
        pretrained = Pretrained(Path(choices.vectors), corpus.tokenizer) if choices.vectors else None
        architecture = defaults.choose_architecture(corpus, choices, pretrained.size if pretrained else None)
        model = LanguageModel(corpus.tokenizer, architecture, shapes_only)

    batch, window = defaults.choose_batch(corpus, choices)
    batches = Batches(corpus.training, batch, window, choices.seed or 0)
    recipe = defaults.choose_recipe(
        corpus,
        choices,
        model.architecture,
        batch,
        batches.epoch_steps,
        request.threads,
        request.init is not None,
    )
    _require_room(model, batch * window, recipe.parts)
    if request.init is None:
        model = LanguageModel(corpus.tokenizer, model.architecture, random_start(recipe.seed))
        # Starting as the unigram model spares the hidden units from saturating to imitate it.
        model.output.bias.value[:] = corpus.log_frequencies()
    if pretrained is not None:
        pretrained.copy_into(model.embedding, bool(choices.freeze))

    lesson = NextToken(model, batches, corpus.held_out)
    trainer = Trainer(lesson, recipe)
    yield from _introduce(request, corpus, lesson, trainer)
    if pretrained is not None:
        yield Note(pretrained.note)
    return corpus, lesson, trainer


def _resume(
    request: Request, checkpoint: Checkpoint
) -> Generator[Event, None, tuple[Choices, Corpus, NextToken, Trainer]]:
    model, run = LanguageModel.from_stored(checkpoint.model), checkpoint.run
    earlier = run.settings("choices", Choices)
    batch, window = run.value("batch", int), run.value("window", int)
    settled = _fixed_settings(model) | run.value("recipe", dict) | {"batch": batch, "window": window}
    request.choices.must_agree_with(
        vars(earlier) | settled | earlier.given(), "a resumed run keeps its settings"
    )
    model.embedding.weight.frozen = bool(earlier.freeze)
    corpus = yield from read_corpus(request, model.tokenizer)
    run.require(batch > 0 and window > 0, "its batch is empty")
    lesson = NextToken(model, Batches(corpus.training, batch, window, earlier.seed or 0), corpus.held_out)
    trainer = checkpoint.trainer(lesson, corpus.data_hash)
    _require_room(model, batch * window, trainer.recipe.parts)
    yield from _introduce(request, corpus, lesson, trainer)
    yield Note(f"resuming after step {trainer.at.step:,}")
    return earlier, corpus, lesson, trainer


def _fixed_settings(model: LanguageModel) -> dict[str, object]:
    """The choices that a model's weights have settled, with None where no choice can apply any more."""
    fixed = dict.fromkeys(["tokenizer", "pattern", "lower", "min_count", "vocab_size", "vectors"])
    if isinstance(model.tokenizer, Vocabulary):
        fixed |= {"tokenizer": model.tokenizer.splitter.unit, "lower": model.tokenizer.splitter.lower}
    shape = dataclasses.asdict(model.architecture)
    del shape["dropout"]
    return fixed | shape


def _require_room(model: LanguageModel, step_tokens: int, parts: int) -> None:
    shape, parameters = model.architecture, model.parameter_count()
    # Weights, their best copy, the optimizer's two, a saved file; and each thread's gradient and panels.
    for_weights = parameters * (8 + 3 * parts)
    for_a_step = step_tokens * (model.tokenizer.size + 4 * shape.embedding + 24 * shape.hidden * shape.layers)
    what = f"training {short_count(parameters)} parameters on {counted(step_tokens, 'token')} a step"
    require_memory(4 * (for_weights + for_a_step), what, "lower --hidden, --layers, --batch or --window")


def _introduce(
    request: Request, corpus: Corpus, lesson: NextToken, trainer: Trainer
) -> Generator[Event, None, None]:
    model, batches, recipe, unit = lesson.network, lesson.batches, trainer.recipe, corpus.tokenizer.unit
    held_out = f"{len(corpus.held_out):,} held out"
    if corpus.held_out is corpus.training:
        held_out = "too few to hold any out"
    yield Note(
        f"language model of {names_of(request.sources)}: {counted(len(corpus.training), unit)} "
        f"to learn from, {held_out}, a vocabulary of {corpus.tokenizer.size:,}"
    )
    length = f"{counted(recipe.steps, 'step')} ({recipe.steps / batches.epoch_steps:.3g} epochs)"
    is_shrunk = batches.batch < (request.choices.batch or 0) or batches.window < (request.choices.window or 0)
    yield Note(
        f"{model.title}, {short_count(model.parameter_count())} parameters; "
        f"{duration(recipe.seconds) if recipe.seconds else length}, "
        f"batch {batches.batch} × window {batches.window}{' (shrunk to fit the text)' if is_shrunk else ''}, "
        f"{counted(recipe.parts, 'thread')}"
    )
    if request.init is not None and (unknown := int((corpus.training == corpus.tokenizer.unknown_id).sum())):
        yield Note(f"{counted(unknown, unit)} of this text are new to the model, and read as <UNK>")
