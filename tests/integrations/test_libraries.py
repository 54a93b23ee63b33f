"""Against the real libraries, which `make test-libraries` installs."""

import re

import numpy as np
import pytest
from doc_examples import run_example

import pargym

pytestmark = pytest.mark.slow


def row_of(name, printed):
    return re.search(rf"^{name} (.*)", printed, re.MULTILINE)[1].split()


def test_torchrl_makes_every_game_and_learns_on_the_native_batch(tmp_path):
    envs = pytest.importorskip("torchrl.envs")
    for env_id in ("Hanoi-v0", "BricRobo-v0", "WaTor-v0", "Slide2048-v0"):
        envs.check_env_specs(envs.GymEnv(env_id))
    assert float(row_of("torchrl", run_example("torchrl_ppo.py", folder=tmp_path))[0]) > -8


def test_tianshou_learns_on_the_native_batch_with_masks(tmp_path):
    pytest.importorskip("tianshou")
    printed = run_example("tianshou_dqn.py", folder=tmp_path)
    assert re.search("^0 illegal moves", printed, re.MULTILINE)
    assert float(row_of("tianshou", printed)[0]) > -8


@pytest.mark.parametrize(
    ("name", "seeds", "moves"), [("DoorKey-5x5", 20, r"\d+"), ("Empty-5x5", 1, "5"), ("Empty-8x8", 1, "11")]
)
def test_minigrid_gets_an_expert(name, seeds, moves, tmp_path):
    pytest.importorskip("minigrid")
    printed = run_example("minigrid_expert.py", f"MiniGrid-{name}-v0", "--seeds", seeds, folder=tmp_path)
    assert len(re.findall(rf"solved in {moves} moves", printed)) == seeds


def test_a_real_language_model_plays(tmp_path):
    pytest.importorskip("transformers")
    printed = run_example("text_local_model.py", "--episodes", 2, "--max-steps", 2, folder=tmp_path)
    assert row_of("model", printed.split("Replies")[1])[0] in ("2", "3", "4")


def test_a_few_real_steps_of_grpo_change_the_model(tmp_path):
    pytest.importorskip("trl")
    from transformers import AutoModelForCausalLM

    printed = run_example("text_grpo.py", "--steps", 2, "--graded-disks", 1, folder=tmp_path)
    assert re.search(r"(?s)\nbefore +-\d.*\nafter +-\d", printed)
    before, after = (
        AutoModelForCausalLM.from_pretrained(name, dtype="float32").model.layers[-1].mlp.up_proj.weight
        for name in ("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "grpo-hanoi")
    )
    assert not before.equal(after)


def test_trl_takes_a_text_tasks_prompts_and_reward_as_they_are(tmp_path):
    trl = pytest.importorskip("trl")
    from datasets import Dataset
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    babbler = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes))
    task = pargym.TextTask("Hanoi-v0", env_kwargs={"disks": 1})
    config = trl.GRPOConfig(
        str(tmp_path), max_steps=1, max_completion_length=4, use_cpu=True, logging_steps=1
    )
    dataset = Dataset.from_list(task.prompts(9))
    trainer = trl.GRPOTrainer(babbler, task.reward, config, dataset, processing_class=tokenizer)
    trainer.train()
    assert trainer.state.log_history[0]["reward"] == -2  # unreadable, where the worse legal move has -1


def test_the_aggregates_are_rliables_with_intervals_no_narrower():
    metrics, library = pytest.importorskip("rliable.metrics"), pytest.importorskip("rliable.library")
    report = pargym.benchmark([], suite="standard-v0")
    functions = metrics.aggregate_iqm, metrics.aggregate_mean, metrics.aggregate_optimality_gap
    values, intervals = library.get_interval_estimates(
        report.scores, lambda scores: np.array([each(scores) for each in functions]), reps=2000
    )
    for name in report.scores:
        for k, (value, (low, high)) in enumerate(
            each(name) for each in (report.iqm, report.mean, report.optimality_gap)
        ):
            assert value == pytest.approx(values[name][k])
            assert low <= intervals[name][0, k] <= intervals[name][1, k] <= high
    expected = metrics.probability_of_improvement(report.scores["ppo"], report.scores["dqn"])
    assert report.probability_of_improvement("ppo", "dqn")[0] == pytest.approx(expected)
