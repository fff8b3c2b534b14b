"""The processes that torchrun starts for one command. Without torchrun, a process is a team of one."""

import atexit
import gc
import os
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Team:
    """Every process must make the same calls, in the same order."""

    rank: int = 0
    size: int = 1
    local_size: int = 1  # processes on this machine

    @property
    def is_main(self) -> bool:
        """Whether this is the one process that prints and writes."""
        return self.rank == 0

    def broadcast[T](self, value: T, source: int = 0) -> T:
        """The `value` of the process whose rank is `source`."""
        if self.size == 1:
            return value
        from torch import distributed

        holder = [value]
        distributed.broadcast_object_list(holder, source)
        return holder[0]

    def share[T](self, items: list[T]) -> list[T]:
        """This process's part of the items."""
        return items[self.rank :: self.size]

    def gather[T](self, value: T) -> list[T]:
        """Every process's `value`, by rank."""
        values = [value] * self.size
        if self.size > 1:
            from torch import distributed

            distributed.all_gather_object(values, value)
        return values


ALONE = Team()


def is_follower() -> bool:
    """Known before the team is joined."""
    return _under_torchrun() and os.environ["RANK"] != "0"


def _under_torchrun() -> bool:
    return os.environ.get("WORLD_SIZE", "1") != "1" and "RANK" in os.environ


@cache
def join_team() -> Team:
    if not _under_torchrun():
        return ALONE
    from torch import distributed

    # Messages go through gloo even beside GPUs. They then never wait for a GPU, and fail at once if a process dies.
    if not distributed.is_initialized():
        distributed.init_process_group("gloo")
        atexit.register(_leave)
    return Team(distributed.get_rank(), distributed.get_world_size(), int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def _leave() -> None:
    """The group's threads end with its last reference. One that outlives the interpreter aborts the process."""
    from torch import distributed

    gc.collect()
    distributed.destroy_process_group()
