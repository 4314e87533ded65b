from helpers import python_blocks
from recipes import SECTIONS, run_recipe


def test_each_recipe_has_a_test():
    with_code = {heading for heading, text in SECTIONS.items() if python_blocks(text)}
    assert with_code == {"Stable-Baselines3", "Tianshou", "TorchRL", "Minari"}


def test_stable_baselines3():
    namespace = run_recipe("Stable-Baselines3")
    assert namespace["mean"] > 0
    assert len(namespace["model"].ep_info_buffer) > 10
