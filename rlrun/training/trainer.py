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
from rlrun.networks.devices import pick_precision, reproducibly
from rlrun.policies.evaluation import capped_note, mean_interval
from rlrun.policies.policy import Policy, describe_policy
from rlrun.runs.checkpoints import reading, save_checkpoint
from rlrun.runs.csv_log import CsvLog
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.resume_state import ResumeState
from rlrun.training import replaying, starting
from rlrun.training.diagnosis import diagnose
from rlrun.training.evaluator import Evaluator
from rlrun.training.loop import TrainingLoop
from rlrun.training.metrics import columns
from rlrun.training.observer import Observer
from rlrun.training.signals import Stopped, StopRequest
from rlrun.training.spec import RunSpec

if TYPE_CHECKING:
    from rlrun.runs.events import Events

STRETCH_SECONDS = 0.2  # The longest that a signal waits to be noticed.
RECORD_SECONDS = 2.0
SAVE_SECONDS = 30.0
SAVE_SHARE = 0.02  # Of the time. Saves that would take more come less often.


class Trainer:
    def __init__(
        self, spec: RunSpec, folder: RunFolder, record: Record, observer: Observer
    ) -> None:
        self.folder, self.record, self.observer = folder, record, observer
        self.saved = ResumeState(folder)
        state = self.saved.load()
        if state is None:
            self.spec, network = starting.begin(spec)
        else:
            with reading(self.saved.path):
                self.spec, network = starting.continue_from(spec, state)
        self.config = self.spec.config
        self.loop = TrainingLoop(self.spec, network)
        self.evaluator = Evaluator(self.spec, self.loop.agent)
        record.device = str(network.value_scaling.device)
        record.precision = pick_precision(self.config, network.architecture)
        tables = columns(self.config)
        self.logs = {name: CsvLog(folder.table(name), tables[name]) for name in tables}
        self._leader: dict[str, Any] | None = None  # The policy with the best evaluation so far.
        self._unwritten: dict[str, dict[str, Any]] = {}
        self._environments: dict[str, Any] = {}  # Their state, once they are closed.
        self._told = False
        self._recent_returns: deque[float] = deque(maxlen=20)
        try:
            with self._naming_the_step():
                self._start() if state is None else self._restore(state)
                self.evaluator.check_for_room()
            self._events = self._open_events()
        except BaseException:
            self.loop.close_envs()
            raise

    def train(self, stop: StopRequest) -> None:
        """Train to the end, keeping the record up to date. A signal saves and raises Stopped."""
        self.evaluator.check_for_stop = stop.check
        try:
            with reproducibly(self.loop.threads), self._naming_the_step():
                self._alternate(stop)
        except Stopped:
            self._save()
            raise
        except BaseException:
            with suppress(UserError):  # The first error is the one to report.
                self._keep_policy()
            raise
        finally:
            self._update_record()
            self.loop.close_envs()
            self._write_rows()
            self._write_policies()
            if self._events:
                self._events.close()

    def _alternate(self, stop: StopRequest) -> None:
        loop, evaluator, schedule = self.loop, self.evaluator, self.config.schedule
        recorded_at = monotonic()
        next_save = recorded_at + (schedule.checkpoint_seconds or SAVE_SECONDS)
        self._keep_policy()
        while not loop.finished:
            if evaluator.is_due(loop.step) and self._evaluate():
                break
            self._write_rows()
            self._tell_of_empty_masks()
            recent = fmean(self._recent_returns) if self._recent_returns else None
            self.observer.progress(loop.step, recent, next(reversed(evaluator.history), None))
            stop.check()
            if (began := monotonic()) >= next_save:
                self._save()
                affordable = max(SAVE_SECONDS, (monotonic() - began) / SAVE_SHARE)
                next_save = monotonic() + (schedule.checkpoint_seconds or affordable)
            if monotonic() - recorded_at >= RECORD_SECONDS:
                self._keep_policy()
                self._write_policies()
                self.folder.write_record(self._update_record())
                recorded_at = monotonic()
            stretch = min(STRETCH_SECONDS, schedule.checkpoint_seconds or math.inf)
            loop.train(evaluator.next_step(loop.step), monotonic() + stretch)
        self._finish()

    def _evaluate(self) -> bool:
        """Says whether the observer ends the run here. The last evaluation then takes this row."""
        with self._naming_the_step("in the evaluation at"):
            played, threshold = self.evaluator.evaluate(final=False)
        row = self.loop.metrics.evaluation_row(self.loop.step, played.summary(), threshold)
        if self.observer.evaluated(row):
            return True
        self._take_note(row, self.evaluator.note(self.loop.step, played))
        return False

    def _take_note(self, row: dict[str, Any], score: float) -> None:
        self.loop.metrics.add_evaluation(row)
        policy = self._keep_policy()
        if score >= (self._leader["score"] if self._leader else -math.inf):
            self._leader = self._unwritten["best"] = policy | {"score": score}

    def _finish(self) -> None:
        loop, evaluator, record = self.loop, self.evaluator, self.record
        self._tell_of_empty_masks()
        self._environments = replaying.save_envs(loop)
        loop.close_envs()  # Some simulators allow no second copy.
        with self._naming_the_step("in the evaluation at"):
            played, record.threshold = evaluator.evaluate(final=True)
        row = loop.metrics.evaluation_row(loop.step, played.summary(), record.threshold)
        if evaluator.latest_step != loop.step:  # Or it was stopped with only its files to finish.
            self._take_note(row, evaluator.note(loop.step, played))
            self.observer.evaluated(row)
        # A few episodes can flatter a policy, so an earlier one has to prove itself.
        best, leader = self._keep_policy() | {"score": row["return_mean"]}, self._leader
        if leader and leader["step"] != loop.step:
            score = evaluator.contest(Policy(leader, self.spec.module()))
            best = best if score is None else leader | {"score": score}
        self._unwritten["best"] = best
        record.notes = [capped_note(row, self.config)] if row["capped"] else []
        is_solved = record.threshold is not None and row["return_mean"] >= record.threshold
        by_chance = evaluator.random_play(briefly=is_solved).scores
        record.random_return = fmean(by_chance)
        record.notes += diagnose(loop, evaluator.history, played, by_chance, record.threshold)
        self._save()
        for log in self.logs.values():
            log.finish()
        record.final_return, record.final_episodes = row["return_mean"], row["episodes"]
        record.final_interval = mean_interval(played.scores)

    def _tell_of_empty_masks(self) -> None:
        if not self._told and any(env.had_empty_mask for env in self.loop.envs):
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

    def _keep_policy(self) -> dict[str, Any]:
        agent = self.loop.agent
        policy = describe_policy(agent.approximator.online, self.spec.interface, agent.stay_values)
        self._unwritten["last"] = policy | {"step": self.loop.step}
        return self._unwritten["last"]

    def _write_policies(self) -> None:
        """By the clock, as a quick run would otherwise spend a fifth of its time on the disk."""
        while self._unwritten:
            name, policy = self._unwritten.popitem()
            save_checkpoint(self.folder.checkpoint(name), policy)

    def _save(self) -> None:
        self._write_rows()
        policy = self._keep_policy()
        self._write_policies()
        state = {
            "encoder": asdict(self.spec.interface.encoder),
            "architecture": policy["architecture"],
            "precision": self.record.precision,
            "trainer": self.loop.state(),
            "environments": replaying.save_envs(self.loop)
            if self.loop.envs
            else self._environments,
            "evaluator": self.evaluator.state(),
            "best": self._leader,
            "tables": {name: log.mark() for name, log in self.logs.items()},
        }
        self.saved.save(state, self.loop.agent.replay.rings())
        if not self.record.saved:
            self.record.saved = True
            self.folder.write_record(self._update_record())

    def _open_events(self) -> "Events | None":
        if not self.config.tensorboard:
            return None
        from rlrun.runs.events import Events  # Loads pandas.

        return Events(self.folder, self.observer.note)

    def _start(self) -> None:
        interface = self.spec.interface
        masked = ", with masks" if interface.mask_source else ""
        self.observer.started(
            f"Observing {describe(interface.encoder)}. {interface.actions.count:,} actions{masked}."
        )
        for log in self.logs.values():
            log.start()
        self.loop.start()

    def _restore(self, state: dict[str, Any]) -> None:
        rings = self.loop.agent.replay.rings()
        with reading(self.saved.path):
            self.saved.load_rings({name: ring for name, (ring, _) in rings.items()})
            self.loop.restore(state["trainer"])
            self.evaluator.restore(state["evaluator"])
            self._leader = state["best"]
        if warning := replaying.restore_envs(self.loop, state["environments"]):
            self.observer.note(warning)
        for name, log in self.logs.items():
            log.rewind(state["tables"][name])
        if self._leader:  # The file may be from after the save.
            self._unwritten["best"] = self._leader
        self.observer.note(f"Resuming {self.folder.path} from step {self.loop.step:,}.")

    @contextmanager
    def _naming_the_step(self, when: str = "at") -> Iterator[None]:
        try:
            yield
        except StepError as error:
            raise UserError(f"Stopped {when} step {self.loop.step}: {error}.") from error
