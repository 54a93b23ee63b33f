"""PPO with action masks in one file, in CleanRL's style and with no Stable-Baselines3. To grade it:

pargym benchmark cleanrl_ppo:learn --save report.html
"""

from typing import Any

import torch
from gymnasium.wrappers.vector import NormalizeReward
from torch import Tensor, nn
from torch.distributions import Categorical

NUM_ENVS, NUM_STEPS = 64, 16  # one rollout
EPOCHS, MINIBATCH = 4, 256
LEARNING_RATE, GAMMA, GAE_LAMBDA = 5e-3, 0.95, 0.8
CLIP, ENTROPY_COEF, VALUE_COEF, MAX_GRAD_NORM = 0.2, 0.03, 0.5, 0.5
CURVE_POINTS = 8


class Agent(nn.Module):
    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU())
        self.actor, self.critic = nn.Linear(64, actions), nn.Linear(64, 1)
        nn.init.orthogonal_(self.actor.weight, 0.01)

    def forward(self, observations: Any, masks: Any) -> tuple[Categorical, Tensor]:
        hidden = self.body(torch.as_tensor(observations))
        logits = self.actor(hidden).masked_fill(torch.as_tensor(masks) == 0, -1e8)
        return Categorical(logits=logits, validate_args=False), self.critic(hidden).squeeze(-1)

    @torch.no_grad()
    def predict(self, observation: Any, action_masks: Any, **_: Any) -> tuple[Any, None]:
        """pargym calls this with many observations at once. A plain function of one would do too."""
        return self(observation, action_masks)[0].logits.argmax(-1).numpy(), None


def learn(task: Any, seed: int) -> Agent:
    torch.manual_seed(seed)
    envs: Any = NormalizeReward(task.make_vec(NUM_ENVS), gamma=GAMMA)
    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.n)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-5)
    updates = task.steps // (NUM_ENVS * NUM_STEPS)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    observation, info = envs.reset(seed=seed)
    ended = torch.zeros(NUM_ENVS, dtype=torch.bool)

    for update in range(updates):
        if update % max(1, updates // CURVE_POINTS) == 0:
            task.record(agent)

        # Play. The step after an episode's end only resets its env, and is left out of the learning.
        rollout = []
        with torch.no_grad():
            for _ in range(NUM_STEPS):
                seen, is_move = (observation, info["action_mask"]), ~ended
                choice, value = agent(*seen)
                action = choice.sample()
                observation, reward, terminated, truncated, info = envs.step(action.numpy())
                ended = torch.tensor(terminated | truncated)
                step = (*seen, action, choice.log_prob(action), value, reward, terminated, ended, is_move)
                rollout.append([torch.as_tensor(each) for each in step])
            last_value = agent(observation, info["action_mask"])[1]
        observations, masks, actions, log_probs, values, rewards, terminals, ends, moves = (
            torch.stack(column) for column in zip(*rollout, strict=True)
        )

        # Generalised advantage estimation. A time limit is no true end, so the next value still counts.
        next_values = torch.cat([values[1:], last_value[None]])
        advantages = rewards.float() + GAMMA * next_values * ~terminals - values
        for t in reversed(range(NUM_STEPS - 1)):
            advantages[t] += GAMMA * GAE_LAMBDA * ~ends[t] * advantages[t + 1]
        batch = [
            each[moves] for each in (observations, masks, actions, log_probs, advantages, advantages + values)
        ]

        for _ in range(EPOCHS):
            for rows in torch.randperm(len(batch[0])).chunk(NUM_ENVS * NUM_STEPS // MINIBATCH):
                obs, mask, action, old_log_prob, advantage, target = (each[rows] for each in batch)
                choice, value = agent(obs, mask)
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                ratio = (choice.log_prob(action) - old_log_prob).exp()
                gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
                loss = VALUE_COEF * (value - target) ** 2 - gain - ENTROPY_COEF * choice.entropy()
                optimizer.zero_grad()
                loss.mean().backward()
                nn.utils.clip_grad_norm_(agent.parameters(), MAX_GRAD_NORM)
                optimizer.step()
        schedule.step()

    task.record(agent)
    return agent
