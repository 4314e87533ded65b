"""A missing extra says how to get it."""

from types import SimpleNamespace

import pytest

from game2048._common import extras


@pytest.mark.parametrize("python", [(3, 10), (3, 11)], ids=str)
@pytest.mark.parametrize("extra", ["minari", "openenv", "tianshou", "trl", "jax"])
def test_an_extra_that_python_3_10_cannot_install_says_so(extra, python, monkeypatch):
    monkeypatch.setattr(extras, "sys", SimpleNamespace(version_info=python))
    with pytest.raises(ModuleNotFoundError, match=rf"pip install '\.\[{extra}\]'") as raised:
        extras.require("no_such_module", extra)
    assert ("Python 3.11 or later" in str(raised.value)) == (python < (3, 11) and extra != "jax")
