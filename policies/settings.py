"""A user's say in how one policy plays."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from pargym.envs.sources.wrappers import Wrapper, checked_wrappers
from pargym.errors import UsageError, check_type, integer

MAX_FRAMES = 1024


@dataclass(frozen=True, eq=False)
class Policy:
    """How one policy plays, in `compare`, `watch` and everywhere else that takes a policy.

    Action masks and recurrent state still reach it. On the command line, the same settings follow the
    policy after commas: `model.zip,normalize=stats.pkl,frame_stack=4,deterministic=false`.

    Args:
        policy: Any policy that `compare` takes. Or a dict from observations to actions, or an integer
            array of actions with an axis for each part of the observation, which play as they stand.
        deterministic: With False, the policy samples its actions. For pargym's agents and
            Stable-Baselines3's models the draws follow from the seeds, so a call can be repeated.
        masks: With False, the policy is not told which actions are legal. A loaded `.zip` then plays as in
            Stable-Baselines3's plain `evaluate_policy`.
        normalize: The `VecNormalize` that the model trained behind, or the file that its `save` wrote.
            Loading that file runs the code in it. False says that the model needs none, where its
            records cannot tell.
        frame_stack: The count of the `VecFrameStack` that the model trained behind. With `normalize` too,
            each frame is normalised first, as in the RL Zoo.
        wrappers: Gymnasium observation wrappers that this policy alone looks through, innermost first.
            Each is a function from an env to an env, such as a wrapper's class.

    Raises:
        UsageError: A setting is of the wrong kind.

    Example:
        >>> pargym.compare("Hanoi-v0", [pargym.Policy("pretrained", deterministic=False)])
    """

    policy: Any
    _: KW_ONLY
    deterministic: bool = True
    masks: bool = True
    normalize: Any = None
    frame_stack: int | None = None
    wrappers: Sequence[Wrapper] = ()

    def __post_init__(self) -> None:
        if isinstance(self.policy, Policy):
            raise UsageError("a Policy cannot hold another; give all the settings to one")
        check_type("deterministic", self.deterministic, True)
        check_type("masks", self.masks, True)
        if self.frame_stack is not None:
            integer("frame_stack", self.frame_stack, 1, MAX_FRAMES)
        object.__setattr__(self, "wrappers", checked_wrappers(self.wrappers))
