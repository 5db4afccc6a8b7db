"""The built-in config files."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries conf/ inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = ("env", "agent", "network", "schedule", "inputs", "recipe")


def choices(group: str) -> list[str]:
    return sorted(file.stem for file in (CONF / group).glob("*.yaml"))


def tuned_for(env_id: str | None) -> str | None:
    """The choice of `env=` that has settings for this id."""
    files = {name: (CONF / "env" / f"{name}.yaml").read_text("utf-8") for name in choices("env")}
    return next((name for name, text in files.items() if f"  id: {env_id}\n" in text), None)
