"""The loop tied to its folder: evaluating, writing and saving between stretches of training."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from statistics import fmean
from time import monotonic
from typing import TYPE_CHECKING, Any

from rlrun.adapters.spaces import describe
from rlrun.errors import StepError, UserError
from rlrun.networks.devices import reproducibly
from rlrun.policies.evaluation import Evaluation
from rlrun.policies.trained import differing_copies
from rlrun.process import Stopped, StopRequest
from rlrun.runs.checkpoints import reading
from rlrun.runs.csv_log import CsvLog
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.resume_state import ResumeState
from rlrun.training import starting
from rlrun.training.diagnosis import diagnose
from rlrun.training.evaluator import Evaluator
from rlrun.training.keeper import Keeper
from rlrun.training.loop import TrainingLoop
from rlrun.training.metrics import Row, columns
from rlrun.training.observer import Observer
from rlrun.training.spec import RunSpec

if TYPE_CHECKING:
    from rlrun.runs.events import Events

STRETCH_SECONDS = 0.2  # The longest that a signal waits to be noticed.
RECORD_SECONDS = 2.0
SAVE_SECONDS = 30.0
SAVE_SHARE = 0.02  # Of the time. Saves that would take more come less often.


class Trainer:
    def __init__(
        self,
        spec: RunSpec,
        folder: RunFolder,
        record: Record,
        observer: Observer,
        stop: StopRequest,
    ) -> None:
        self.folder, self.record, self.observer, self.stop = folder, record, observer, stop
        self.saved = ResumeState(folder)
        state = self.saved.load()
        if state is None:
            observer.started(_description(spec))
            self.spec, network = starting.begin(spec)
        else:
            with reading(self.saved.path):
                self.spec, network = starting.continue_from(spec, state)
        self.config = self.spec.config
        tables = columns(self.config)
        self.logs = {name: CsvLog(folder.table(name), tables[name]) for name in tables}
        self._environments: dict[str, Any] = {}  # Their state, once they are closed.
        self._told = False
        self._recent_returns: deque[float] = deque(maxlen=20)
        self.loop = TrainingLoop(self.spec, network, stop)
        try:
            record.device = str(network.value_scaling.device)
            record.precision = self.loop.backend.precision
            self.evaluator = Evaluator(self.spec, self.loop, stop)
            self.keeper = Keeper(folder, self.loop, self.evaluator, self.spec.module())
            with self._naming_the_step():
                self._start() if state is None else self._restore(state)
                self.evaluator.check_for_room()
            self._events = self._open_events()
        except BaseException:
            self.loop.history.driver.close()
            raise

    def train(self) -> None:
        """Train to the end, keeping the record up to date. A signal saves and raises Stopped."""
        try:
            with reproducibly(self.loop.threads), self._naming_the_step():
                self._finish(self._alternate())
        except Stopped:
            self._save()
            raise
        except BaseException:
            with suppress(UserError):  # The first error is the one to report.
                self.keeper.keep_latest()
            raise
        finally:
            self._update_record()
            self.loop.history.driver.close()
            self._write_rows()
            self.keeper.write()
            if self._events:
                self._events.close()

    def _alternate(self) -> Evaluation | None:
        """Gives the evaluation that confirmed the task as solved, if that is what ended it."""
        loop, evaluator, record = self.loop, self.evaluator, self.record
        interval, recorded_at = self.config.schedule.checkpoint_seconds, monotonic()
        next_save = recorded_at + (interval or SAVE_SECONDS)
        self.keeper.keep_latest()
        while not (record.stopped_by or loop.spent_on):
            if evaluator.is_due(loop.step):
                confirmed = self._evaluate()
                if record.stopped_by:
                    return confirmed
            self._write_rows()
            self._tell_of_empty_masks()
            recent = fmean(self._recent_returns) if self._recent_returns else None
            self.observer.progress(loop.step, recent, next(reversed(evaluator.history), None))
            self.stop.check()
            if (began := monotonic()) >= next_save:
                self._save()
                affordable = max(SAVE_SECONDS, (monotonic() - began) / SAVE_SHARE)
                next_save = monotonic() + (interval or affordable)
            if monotonic() - recorded_at >= RECORD_SECONDS:
                self.keeper.keep_latest()
                self.keeper.write()
                self.folder.write_record(self._update_record())
                recorded_at = monotonic()
            stretch = min(STRETCH_SECONDS, interval or math.inf)
            loop.train(evaluator.next_step(loop.step), monotonic() + stretch)
        return None

    def _evaluate(self) -> Evaluation | None:
        """If this ends the run, the last evaluation takes the place of its row."""
        with self._naming_the_step("in the evaluation at"):
            row = self._row(played := self.evaluator.evaluate(self.loop.step))
            if self._tell(row):
                self.record.stopped_by = "callback"
                return None
            is_hopeful = self.config.schedule.stop_when_solved and played.is_solved
            if is_hopeful and (confirmed := self.evaluator.confirm()):
                self.record.stopped_by = "solved"
                return confirmed
            self._take_note(row, played)
        return None

    def _row(self, played: Evaluation) -> Row:
        row = self.loop.metrics.evaluation_row(self.loop.step, played.summary())
        if (score := self.evaluator.on_training_data(played)) is not None:
            row["training_return"] = score
        return row

    def _tell(self, row: Row) -> bool:
        try:
            return self.observer.evaluated(row)
        except Exception:  # The user's callback, which leaves the run whole.
            self._save()
            raise

    def _take_note(self, row: Row, played: Evaluation) -> None:
        self.keeper.consider(played)
        self.loop.metrics.add_evaluation(row)
        self.evaluator.note(self.loop.step, played)

    def _finish(self, confirmed: Evaluation | None) -> None:
        loop, evaluator, record = self.loop, self.evaluator, self.record
        record.stopped_by = record.stopped_by or loop.spent_on
        self._tell_of_empty_masks()
        self._environments, copy = loop.history.state(), loop.copies[0]
        if in_wrappers := copy.numbers_in_wrappers():
            copy.reset(0)
            in_wrappers = copy.numbers_in_wrappers()
        loop.history.driver.close()  # Some simulators allow no second copy.
        with self._naming_the_step("in the evaluation at"):
            played = confirmed or evaluator.evaluate_fully(record.stopped_by == "solved")
            row = self._row(played)
            if evaluator.latest_step != loop.step:  # Or only its files were left to finish.
                self._take_note(row, played)
                self._tell(row)
            self.keeper.settle(played)
            by_chance, guide_return = evaluator.at_random(played), evaluator.of_guide(played)
        is_held_out = bool(self.config.env.eval_kwargs)
        record.notes = [
            *differing_copies(self.spec.interface.drawn, is_kept=not is_held_out),
            *(evaluator.notes_on_wrappers(in_wrappers) if in_wrappers else ()),
            *played.notes(evaluator.scorer.horizon, is_held_out),
            *diagnose(loop, evaluator.history, played, by_chance),
        ]
        self._save()
        for log in self.logs.values():
            log.finish()
        record.return_range = loop.metrics.returns if loop.metrics.episodes else None
        record.final_return, record.final_episodes = played.score, len(played.scores)
        record.final_interval = played.interval(record.return_range)
        record.threshold, record.final_games = played.threshold, played.points() or None
        record.training_return = row.get("training_return")
        record.random_return, record.guide_return = by_chance.score, guide_return

    def _tell_of_empty_masks(self) -> None:
        if not self._told and any(copy.had_empty_mask for copy in self.loop.copies):
            self._told = True
            self.observer.note(
                "The action mask was empty in mid-episode. When it is, any action is allowed."
            )

    def _write_rows(self) -> None:
        rows = self.loop.metrics.take_rows()
        self._recent_returns.extend(row["episode_return"] for row in rows["episodes"])
        for name, log in self.logs.items():
            log.append(rows[name])
            if self._events:
                self._events.append(name, rows[name])

    def _update_record(self) -> Record:
        self.record.step, self.record.train_seconds = self.loop.step, self.loop.metrics.seconds
        return self.record

    def _save(self) -> None:
        self._write_rows()
        policy = self.keeper.keep_latest()
        self.keeper.write()
        state = {
            "interface": asdict(self.spec.interface),
            "architecture": policy["architecture"],
            "precision": self.record.precision,
            "trainer": self.loop.state(),
            "environments": self._environments or self.loop.history.state(),
            "evaluator": self.evaluator.state(),
            "ending": (self.record.stopped_by, self._limits()),
            "best": self.keeper.leader,
            "tables": {name: log.mark() for name, log in self.logs.items()},
        }
        self.saved.save(state, self.loop.agent.replay.rings())
        if not self.record.saved:
            self.record.saved = True
            self.folder.write_record(self._update_record())

    def _limits(self) -> list[int | None]:
        return [self.config.schedule.total_steps, self.config.schedule.max_episodes]

    def _open_events(self) -> Events | None:
        if not self.config.tensorboard:
            return None
        from rlrun.runs.events import Events  # Loads pandas.

        return Events(self.folder, self.observer.note)

    def _start(self) -> None:
        for log in self.logs.values():
            log.start()
        self.loop.start()

    def _restore(self, state: dict[str, Any]) -> None:
        rings = self.loop.agent.replay.rings()
        with reading(self.saved.path):
            self.saved.load_rings({name: ring for name, (ring, _) in rings.items()})
            self.loop.restore(state["trainer"])
            self.evaluator.restore(state["evaluator"])
            leader, (reason, limits) = state["best"], state["ending"]
        if warning := self.loop.restore_copies(state["environments"]):
            self.observer.note(warning)
        for name, log in self.logs.items():
            log.rewind(state["tables"][name])
        self.keeper.lead_with(leader)  # The file may be from after the save.
        self.record.stopped_by = reason if limits == self._limits() else None
        self.observer.note(f"Resuming {self.folder.path} from step {self.loop.step:,}.")

    @contextmanager
    def _naming_the_step(self, when: str = "at") -> Iterator[None]:
        try:
            yield
        except StepError as error:
            raise UserError(f"Stopped {when} step {self.loop.step}: {error}.") from error


def _description(spec: RunSpec) -> str:
    interface = spec.interface
    memory = ", with memory" if interface.remembers else ""
    masks = ", with masks" if interface.mask_source else ""
    seats = " Two players, by self-play." if interface.players == 2 else ""
    actions = f"{interface.actions.count:,} actions{masks}"
    return f"Observing {describe(interface.encoder)}{memory}. {actions}.{seats}"
