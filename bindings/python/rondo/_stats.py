"""What a run did."""

import enum

from rondo import _abi
from rondo._rings import RuntimeEnv

CORE_KINDS = ("any", "matrix", "vector")


class ReplayMiss(enum.IntEnum):
    """Why the orchestration ran, in place of a recording."""

    NONE = 0
    NOT_STATIC = 1
    NEW_KEY = 2
    ALIASING = 3
    FREED = 4
    HEAP = 5
    WAITED = 6
    TOO_LARGE = 7
    VERIFYING = 8
    FILLED = 9
    PLACEMENT = 10
    RUN_DATA = 11


class RunStats:
    """What a run did."""

    __slots__ = ("_bytes",)

    def __init__(self, raw: bytes) -> None:
        self._bytes = raw  # Read on demand: most callers never look.

    @property
    def _raw(self) -> _abi.rondo_run_stats:
        return _abi.rondo_run_stats.from_buffer_copy(self._bytes)

    @property
    def task_count(self) -> int:
        """Tasks accepted; a group counts once."""
        return int(self._raw.task_count)

    @property
    def host_wall_ns(self) -> int:
        """From the call to its end, queueing included."""
        return int(self._raw.host_wall_ns)

    @property
    def device_wall_ns(self) -> int:
        """From the run's turn to its last task; modelled time on sim."""
        return int(self._raw.device_wall_ns)

    @property
    def replayed(self) -> bool:
        """A recording ran in place of the orchestration."""
        return bool(self._raw.replayed)

    @property
    def recorded(self) -> bool:
        """The run left a recording."""
        return bool(self._raw.recorded)

    @property
    def replay_miss(self) -> ReplayMiss:
        return ReplayMiss(self._raw.replay_miss)

    @property
    def resolved(self) -> RuntimeEnv:
        """The ring sizes in force."""
        return RuntimeEnv._over(self._raw.resolved)

    @property
    def peak(self) -> RuntimeEnv:
        """The most that each ring held at once."""
        return RuntimeEnv._over(self._raw.peak)

    @property
    def utilisation(self) -> dict[str, float]:
        """On sim, by core kind: the share of `device_wall_ns` spent in kernels."""
        return dict(zip(CORE_KINDS, self._raw.utilisation, strict=True))

    @property
    def bytes_to_devices(self) -> int:
        """Copied from this process to devices."""
        return int(self._raw.bytes_to_devices)

    @property
    def bytes_from_devices(self) -> int:
        """Copied from devices to this process."""
        return int(self._raw.bytes_from_devices)

    @property
    def device_task_count(self) -> int:
        """Those of `task_count` that ran on a device."""
        return int(self._raw.device_task_count)

    @property
    def device_launch_count(self) -> int:
        """Launches of a device kernel, or of a whole graph of them."""
        return int(self._raw.device_launch_count)

    def __repr__(self) -> str:
        names = ("task_count", "host_wall_ns", "device_wall_ns", "replayed", "peak")
        return f"RunStats({', '.join(f'{name}={getattr(self, name)}' for name in names)})"
