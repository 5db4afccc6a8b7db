"""A loop tied to its folder: evaluating, writing and saving between stretches of training."""

import math
import random
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from statistics import fmean
from time import monotonic
from typing import Any, Protocol

import numpy as np

from rlrun.adapters.encoders import restore_encoder
from rlrun.adapters.scaling import scaled
from rlrun.agent.devices import using_threads
from rlrun.errors import StepError, UserError
from rlrun.policies.evaluation import capped_note
from rlrun.policies.policy import describe_policy
from rlrun.runs.checkpoints import reading, save_checkpoint
from rlrun.runs.csv_log import CsvLog
from rlrun.runs.folder import Record, RunFolder
from rlrun.runs.resume_state import ResumeState
from rlrun.training.evaluator import Evaluator
from rlrun.training.loop import TrainingLoop
from rlrun.training.metrics import columns
from rlrun.training.seeds import derive_seed
from rlrun.training.signals import Stopped, StopRequest
from rlrun.training.spec import RunSpec

STRETCH_SECONDS = 0.2  # The longest that a signal waits to be noticed.
RECORD_SECONDS = 2.0
SAVE_SECONDS = 30.0
SAVE_SHARE = 0.02  # Of the time. Saves that would take more come less often.


class Watcher(Protocol):
    def progress(self, step: int, recent_return: float | None) -> None: ...
    def note(self, message: str) -> None: ...


class Trainer:
    def __init__(self, spec: RunSpec, folder: RunFolder, watcher: Watcher) -> None:
        self.config, self.folder, self.watcher = spec.config, folder, watcher
        self.saved = ResumeState(folder)
        state = self.saved.load()
        for seed_globals in (random.seed, np.random.seed):  # Some environments draw on these.
            seed_globals(derive_seed(self.config.seed, "globals"))
        if state is None:
            encoder = scaled(spec.encoder, self.config.env, self.config.schedule.total_steps)
        else:
            with reading(self.saved.path):
                encoder = restore_encoder(state["encoder"])
        self.spec = replace(spec, encoder=encoder)
        self.loop = TrainingLoop(self.spec)
        self.evaluator = Evaluator(self.config, encoder)
        tables = columns(shaped=self.config.env.shaping != "none")
        self.logs = {name: CsvLog(folder.table(name), tables[name]) for name in tables}
        self.best: dict[str, Any] | None = None
        self._unwritten: dict[str, dict[str, Any]] = {}
        self.recent_returns: deque[Any] = deque(maxlen=20)
        with self._naming_the_step():
            if state is None:
                self._start()
            else:
                self._restore(state)

    def train(self, record: Record, stop: StopRequest) -> None:
        """Train to the end, keeping the record up to date. A signal saves and raises Stopped."""
        record.device = str(self.loop.agent.approximator.network.readout.device)
        try:
            with using_threads(self.config.threads), self._naming_the_step():
                try:
                    self._alternate(record, stop)
                except Stopped:
                    self._save()
                    raise
                record.final_return = self.evaluator.score
                self._save()
        finally:
            self._update(record)
            for env in (*self.loop.envs, self.evaluator.env):
                env.close()
            self._write_rows()
            self._write_policies()

    def _alternate(self, record: Record, stop: StopRequest) -> None:
        loop, evaluator, schedule = self.loop, self.evaluator, self.config.schedule
        recorded_at = monotonic()
        next_save = recorded_at + (schedule.checkpoint_seconds or SAVE_SECONDS)
        while True:
            if evaluator.is_due(loop.step, loop.metrics.episodes, loop.finished):
                self._evaluate(stop)
            self._write_rows()
            recent = fmean(self.recent_returns) if self.recent_returns else None
            self.watcher.progress(loop.step, recent)
            if loop.finished:
                return
            stop.check()
            if (began := monotonic()) >= next_save:
                self._save()
                affordable = max(SAVE_SECONDS, (monotonic() - began) / SAVE_SHARE)
                next_save = monotonic() + (schedule.checkpoint_seconds or affordable)
            if monotonic() - recorded_at >= RECORD_SECONDS:
                self._write_policies()
                self.folder.write_record(self._update(record))
                recorded_at = monotonic()
            stretch = min(STRETCH_SECONDS, schedule.checkpoint_seconds or math.inf)
            loop.train(evaluator.next_step(loop.step), monotonic() + stretch)

    def _evaluate(self, stop: StopRequest) -> None:
        loop = self.loop

        def q_values(inputs: np.ndarray) -> np.ndarray:
            stop.check()
            return loop.agent.approximator.q_values(inputs)

        with self._naming_the_step("in the evaluation at"):
            summary = self.evaluator.evaluate(q_values, loop.step, loop.finished)
        loop.metrics.evaluation(loop.step, summary)
        if loop.finished and summary["capped"]:
            self.watcher.note(capped_note(summary, self.config))
        policy = self._unwritten["last"] = self._policy()
        if self.evaluator.score >= (self.best["score"] if self.best else -math.inf):
            self.best = self._unwritten["best"] = policy | {"score": self.evaluator.score}

    def _write_rows(self) -> None:
        rows = self.loop.metrics.take_rows()
        self.recent_returns.extend(row["episode_return"] for row in rows["episodes"])
        for name, log in self.logs.items():
            log.append(rows[name])

    def _update(self, record: Record) -> Record:
        record.step, record.train_seconds = self.loop.step, self.loop.metrics.seconds
        return record

    def _policy(self) -> dict[str, Any]:
        network, spec = self.loop.agent.approximator.network, self.spec
        policy = describe_policy(network, spec.encoder, spec.first_action)
        return policy | {"step": self.loop.step}

    def _write_policies(self) -> None:
        """By the clock, as a quick run would otherwise spend a fifth of its time on the disk."""
        while self._unwritten:
            name, policy = self._unwritten.popitem()
            save_checkpoint(self.folder.checkpoint(name), policy)

    def _save(self) -> None:
        self._write_rows()
        self._unwritten["last"] = self._policy()
        self._write_policies()
        state = {
            "encoder": asdict(self.spec.encoder),
            "trainer": self.loop.state(),
            "evaluator": self.evaluator.state(),
            "best": self.best,
            "tables": {name: log.mark() for name, log in self.logs.items()},
        }
        self.saved.save(state, self.loop.agent.replay.rings())

    def _start(self) -> None:
        for log in self.logs.values():
            log.start()
        self.loop.start()

    def _restore(self, state: dict[str, Any]) -> None:
        rings = self.loop.agent.replay.rings()
        with reading(self.saved.path):
            self.saved.load_rings({name: ring.array for name, ring in rings.items()})
            self.loop.restore(state["trainer"])
            self.evaluator.restore(state["evaluator"])
            self.best = state["best"]
        if not self.loop.restore_episodes(state["trainer"]):
            self.watcher.note(
                "The episode in progress did not play out the same way again, so a new episode "
                "starts. Resuming is exact if an environment's randomness is all from np_random."
            )
        for name, log in self.logs.items():
            log.rewind(state["tables"][name])
        if self.best:  # The file may be from after the save.
            self._unwritten["best"] = self.best
        self.watcher.note(f"Resuming {self.folder.path} from step {self.loop.step:,}.")

    @contextmanager
    def _naming_the_step(self, when: str = "at") -> Iterator[None]:
        try:
            yield
        except StepError as error:
            raise UserError(f"Stopped {when} step {self.loop.step}: {error}.") from error
