"""Training: `train` plans one `Job` a seed, and a job runs a `Learner` into a run folder."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pargym.agents.training.planning import train
else:

    def __getattr__(name: str) -> Any:
        # On first use, because loading an agent needs the run folder's module and none of the rest.
        if name != "train":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pargym.agents.training.planning import train

        return train


__all__ = ["train"]
