"""How long a run lasts, why it ends, and the settings that follow from its length."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rlrun.config import INCIDENTAL_KEYS, SHARES, Config, ScheduleConfig, set_value
from rlrun.errors import UserError
from rlrun.runs.folder import Record, StoppedBy
from rlrun.validation import parse_config

LENGTH_KEYS = ("schedule.total_steps", "schedule.max_episodes")
CHANGEABLE = (*LENGTH_KEYS, *INCIDENTAL_KEYS)
UPDATES_A_RUN, STEPS_AN_UPDATE = 60_000, (2, 16)  # For a null schedule.train_every.
MOST_UPDATES_A_STEP = 2


def spent_on(schedule: ScheduleConfig, step: int, episodes: int) -> StoppedBy | None:
    """Which of its limits a run has reached."""
    if episodes >= (schedule.max_episodes or math.inf):
        return "episodes"
    return "steps" if step >= schedule.total_steps else None


def fill_in(config: Config, is_costly: bool = False) -> None:
    """From the config alone, never from the clock, so that a seed gives one result."""
    schedule, found = config.schedule, dict[str, int]()
    for steps, share in SHARES.items():
        found[steps] = round((getattr(schedule, share) if share else 1) * schedule.total_steps)
    least, most = STEPS_AN_UPDATE
    found["train_every"] = min(max(least, schedule.total_steps // UPDATES_A_RUN), most)
    found["gradient_steps"] = 1
    if schedule.train_every == "auto":
        rate = schedule.fewest_updates / schedule.total_steps
        found["train_every"] = 1 if rate > 0.75 else 2 * least if is_costly else least
        found["gradient_steps"] = MOST_UPDATES_A_STEP if rate >= 1.5 else 1
    for key, value in found.items():
        if (given := getattr(schedule, key)) in (None, "auto"):
            setattr(schedule, key, value)
            config.derived[f"schedule.{key}"] = given


def changed(record: Record, changes: Mapping[str, Any], whose: object) -> Config:
    """A run's config with another length. The added steps get their share of the schedules."""
    values = asdict(parse_config(record.config))
    before = dict(schedule := values["schedule"])
    if "schedule.total_steps" in changes:  # Or this would end the extension where it starts.
        schedule["max_episodes"] = None
    for key, value in changes.items():
        set_value(values, key, value)
    total, was = parse_config(values).schedule.total_steps, before["total_steps"]
    if total < min(record.step, was):
        raise UserError(
            f"schedule.total_steps={total} is behind {whose}, which has reached step "
            f"{record.step}. Give a larger number."
        )
    for key, given in values["derived"].items() if total != was else ():
        if key == "schedule.epsilon_decay_steps" and total > was:
            given = was + round(schedule["epsilon_decay_share"] * (total - was))
        if key.startswith("schedule.") and (key != "schedule.warmup_steps" or total < was):
            set_value(values, key, given)
    return parse_config(values)
