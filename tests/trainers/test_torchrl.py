import torch
from numpy.testing import assert_equal
from recipes import run_recipe

import game2048


def test_a_collector_with_masks():
    batches = run_recipe("TorchRL")["batches"]
    data = torch.cat(batches, 1)
    before, after = (
        game2048.decode(each["observations"], "onehot") for each in (data, data["next"])
    )
    assert data["action_mask"].gather(2, data["action"][..., None]).all()
    assert_equal(data["next", "action_mask"].numpy(), game2048.legal_moves(after))

    slid, points = game2048.slide(before, data["action"])
    assert ((slid != after).sum((2, 3)) == 1).all()
    assert_equal(data["next", "reward"][..., 0].numpy(), points)
    ended = data["next", "terminated"][..., 0].numpy()
    assert ended.sum() > 10
    assert_equal(ended, ~game2048.legal_moves(after).any(2))
    assert ((before[:, 1:][ended[:, :-1]] > 0).sum((1, 2)) == 2).all()
    assert_equal(before[:, 1:][~ended[:, :-1]], after[:, :-1][~ended[:, :-1]])


def test_tensors_as_arguments():
    env, envs = game2048.Game2048(), game2048.VecGame2048(4)
    obs, _ = envs.reset(seed=torch.tensor(3))
    assert_equal(
        game2048.legal_moves(torch.from_numpy(obs).mT), game2048.legal_moves(obs.swapaxes(1, 2))
    )
    assert_equal(envs.step(torch.arange(4))[1], game2048.slide(obs, [0, 1, 2, 3])[1])
    assert not env.step(torch.tensor(env.legal_actions()[0]))[4]["illegal"]
