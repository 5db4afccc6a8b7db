"""The one way to step copies of an environment. Results are the same wherever they run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any

from rlrun.adapters.interface import Rows
from rlrun.driver.copies import Blueprint, Copy
from rlrun.driver.hosts import Host, HostedCopy
from rlrun.process import StopRequest

SLOW_SECONDS = 5e-4  # A quicker step gains less from a process than its messages cost.
MOST_HOSTS = 64


def count_hosts(blueprint: Blueprint, copies: int) -> int:
    """One for each copy if steps wait, or for each core if they compute. 0 is this process."""
    env, habits = blueprint.config.env, blueprint.habits
    is_slow = habits.step_seconds > SLOW_SECONDS and not env.atari  # ALE has its own threads.
    if copies == 1 or not (is_slow if env.processes == "auto" else env.processes):
        return 0
    from joblib import cpu_count

    hosts = min(copies, MOST_HOSTS if habits.waits else cpu_count())
    return hosts if hosts > 1 or env.processes is True else 0


class Driver:
    """Call `step` on each of `copies`, after `prepare`, which lets them all start at once."""

    def __init__(self, blueprint: Blueprint, rows: Rows, stop: StopRequest) -> None:
        self.blueprint, count = blueprint, len(rows[0])
        self.copies: list[Any] = []
        hosts, config = count_hosts(blueprint, count), blueprint.config
        has_cores = config.threads > 1 or blueprint.learns_on_gpu
        self._has_threads = config.env.atari and not config.env.wrappers and has_cores
        self._hosts: list[Host] = []
        with ExitStack() as self._open:
            for index in range(hosts):
                self._hosts.append(Host(blueprint, len(range(index, count, hosts)), stop))
                self._open.callback(self._hosts[-1].close)
            for host in self._hosts:
                self._open.callback(host.ask_to_close)
            for turn in range(count):
                own = rows[0][turn : turn + 1], rows[1][turn : turn + 1]
                if hosts:
                    self.copies.append(HostedCopy(self._hosts[turn % hosts], turn // hosts, own))
                else:
                    self.copies.append(Copy(blueprint, own))
                    self._open.callback(self.copies[-1].close)
            self._open = self._open.pop_all()
        self.works_ahead = bool(hosts) or (self._has_threads and count > 1)

    def prepare(self, steps: Iterable[tuple[int, int]], restart: bool = False) -> None:
        """These copies will take these actions, in this order, and `restart` where episodes end."""
        if self._hosts:
            method = "step_and_restart" if restart else "step"
            self._send((turn, method, (action,)) for turn, action in steps)
        elif self.works_ahead:
            for turn, action in steps:
                self.copies[turn].unwrapped.prepare(action)

    def call(self, method: str, arguments: Sequence[tuple]) -> list[Any]:
        """On as many copies as there are arguments for, all at once."""
        if self._hosts:
            self._send((turn, method, given) for turn, given in enumerate(arguments))
        return [getattr(self.copies[turn], method)(*given) for turn, given in enumerate(arguments)]

    def _send(self, calls: Iterable[tuple[int, str, tuple]]) -> None:
        messages = defaultdict(list)
        for turn, method, arguments in calls:
            messages[self.copies[turn].host].append((self.copies[turn].place, method, arguments))
        for host, message in messages.items():
            host.send(message)

    def close(self) -> None:
        self.copies = []
        self._open.close()
