"""A language model as a policy."""

import copy
import hashlib
import json
from collections.abc import Callable
from typing import NamedTuple

from pargym.envs.game import Game
from pargym.envs.text.thinking import ChatTemplate
from pargym.errors import integer, invalid
from pargym.files import PathLike
from pargym.policies.text.reply_cache import ReplyCache

Messages = list[dict[str, str]]

MAX_CONCURRENCY = 256


class TextPolicy:
    """A policy for `compare` and `watch` that plays in text, as in `text_game`.

    The first message has the role "system", and holds the rules. Each position is a "user" message, and each
    earlier reply an "assistant" one. pargym itself calls no service.

    Args:
        ask: A function that gets a list of `{"role": ..., "content": ...}` dicts, and returns the reply.
        history: How many earlier turns of the episode it is shown.
        plan: Ask only once, for all the moves. The game must have no chance in play. When the plan runs
            out, the episode is truncated.
        concurrency: How many episodes may ask at once, each in a thread. With `jobs`, that is for each job.
        cache: A file that keeps each reply as it arrives, so that a repeated call asks for nothing twice.
            Each run of a group has replies of its own in it.
        model: A name for what `ask` calls, which `cache` requires. Give it a new one whenever you change
            anything inside `ask`, such as the temperature.
        thinking: The chat template opens a thought before each reply, so one that never closes it is
            unreadable.

    Raises:
        UsageError: An argument is wrong, or the cache cannot be used.
    """

    def __init__(
        self,
        ask: Callable[[Messages], str],
        *,
        history: int = 0,
        plan: bool = False,
        concurrency: int = 1,
        cache: PathLike | None = None,
        model: str | None = None,
        thinking: bool = False,
    ) -> None:
        if not callable(ask):
            raise invalid("ask", ask, "a function from a list of messages to a reply")
        if not isinstance(plan, bool):
            raise invalid("plan", plan, "True or False")
        if (model is not None or cache is not None) and not (isinstance(model, str) and model.strip()):
            raise invalid("model", model, "a name, so that a cache never gives one model another's replies")
        self.ask, self.plan, self.model = ask, plan, model
        self.template = ChatTemplate(thinking)
        self.history = integer("history", history, 0)
        self.concurrency = integer("concurrency", concurrency, 1, MAX_CONCURRENCY)
        self.name = model or getattr(ask, "__name__", "TextPolicy")
        self._replies: ReplyCache | dict[str, str] | None = None if cache is None else ReplyCache(cache)


def remembering(policy: TextPolicy) -> TextPolicy:
    """The same policy, which keeps its replies in memory if it has no cache."""
    twin = copy.copy(policy)
    twin._replies = policy._replies or {}
    return twin


def store_of(policy: TextPolicy) -> tuple[str, str] | None:
    cache = policy._replies
    return (str(cache.path.resolve()), str(policy.model)) if isinstance(cache, ReplyCache) else None


class Reply(NamedTuple):
    text: str
    was_cached: bool


def reply_to(policy: TextPolicy, game: Game, run: int, seed: int, step: int, messages: Messages) -> Reply:
    asked = [policy.model, game.id, game.rule_options(), seed, step, messages, *([run] if run else [])]
    key = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
    if policy._replies is not None and (reply := policy._replies.get(key)) is not None:
        return Reply(reply, True)
    reply = policy.ask(copy.deepcopy(messages))
    if not isinstance(reply, str):
        raise invalid("what ask returns", reply, "text")
    if policy._replies is not None:
        policy._replies[key] = reply
    return Reply(reply, False)
