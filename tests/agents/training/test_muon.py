import numpy as np
import pytest
import torch
from run_folders import quick, record, same_weights

from pargym.agents.networks import muon
from pargym.agents.networks.muon import Muon
from pargym.policies.sb3.zip_model import read_model


@pytest.fixture(params=[torch.float32, torch.bfloat16])
def _either_processor(request, monkeypatch):
    monkeypatch.setattr(muon, "quickest_dtype", lambda device: request.param)


@pytest.mark.usefixtures("_either_processor")
@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_orthogonalizing_keeps_the_directions_and_levels_their_sizes(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    matrix = torch.tensor(left * [300, 200, 100, 50, 20, 10] @ right, dtype=torch.float32)
    sizes = left.T @ muon.orthogonalized(matrix).float().numpy() @ right.T
    assert sizes == pytest.approx(np.diag(sizes.diagonal()), abs=0.1)
    assert sizes.diagonal() == pytest.approx(1, abs=0.35)
    assert not muon.orthogonalized(0 * matrix).any()


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon")
@pytest.mark.usefixtures("_either_processor")
def test_it_steps_as_torchs_muon_and_adam_do_together():
    random, shapes = torch.Generator().manual_seed(0), [(8, 20), (8,), (30, 8), (30,), (3, 30), (3,)]
    ours, theirs = ([torch.zeros(shape, requires_grad=True) for shape in shapes] for _ in range(2))
    optimizers = [
        Muon(ours, lr=1, weight_decay=0.2),
        torch.optim.Muon(theirs[:3:2], lr=1, weight_decay=0.2, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([theirs[1], *theirs[3:]], lr=1, weight_decay=0.2),
    ]
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn(one.shape, generator=random)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=0.06, rtol=0)


@pytest.mark.parametrize("frozen", range(3))
def test_a_frozen_layer_stays_and_the_others_learn(frozen):
    network = torch.nn.Sequential(*(torch.nn.Linear(4, 4) for _ in range(3)))
    network[frozen].requires_grad_(False)
    before = [layer.weight.clone() for layer in network]
    optimizer = Muon([{"params": layer.parameters()} for layer in network], weight_decay=0.1)

    def closure():
        (loss := network(torch.ones(4)).sum()).backward()
        return loss

    assert optimizer.step(closure).isfinite()
    stayed = [layer.weight.equal(old) for layer, old in zip(network, before, strict=True)]
    assert stayed == [place == frozen for place in range(3)]


@pytest.mark.usefixtures("only_hanoi_has_baselines")
@pytest.mark.parametrize("algo", ["maskable-ppo", "dqn"])
def test_a_run_with_muon_repeats_and_resumes(tmp_path, algo):
    chosen = {"optimizer": "muon"} | ({"learning_starts": 0} if algo == "dqn" else {"bfloat16": True})
    first = quick(algo=algo, out=tmp_path, hyperparams=chosen)
    assert same_weights(first, quick(algo=algo, hyperparams=chosen))
    assert not same_weights(first, quick(algo=algo, hyperparams=chosen | {"optimizer": "adam"}))
    quick(algo=algo, out=tmp_path, steps=1024, resume=True)
    model = read_model((tmp_path / record(tmp_path)["last"]["path"] / "model.zip").read_bytes())
    assert (type(model.policy.optimizer), model.num_timesteps) == (Muon, 1024)


@pytest.mark.usefixtures("only_hanoi_has_baselines")
@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_weight_decay_shrinks_every_layer(optimizer):
    free, decayed = (quick(hyperparams={"optimizer": optimizer, "weight_decay": each}) for each in (0, 200))
    for large, small in zip(free.layers, decayed.layers, strict=True):
        assert np.linalg.norm(small) < 0.8 * np.linalg.norm(large)
