"""The recipes of docs/training.md, so that the tests check the very code that users copy."""

import re

from helpers import ROOT, python_blocks

SECTIONS = dict(
    re.findall(
        r"^## (.*?)\n(.*?)(?=^## |\Z)", (ROOT / "docs/training.md").read_text("utf-8"), re.M | re.S
    )
)


def run_recipe(heading):
    namespace = {"__name__": "recipe"}
    for block in python_blocks(SECTIONS[heading]):
        exec(compile(block, heading, "exec"), namespace)
    return namespace
