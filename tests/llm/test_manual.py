from helpers import ROOT, python_blocks
from models import tiny_model, tokenizer_with_tools


def test_the_examples_run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokenizer = tokenizer_with_tools()
    tokenizer.save_pretrained("tiny")
    tiny_model(tokenizer).save_pretrained("tiny")
    page = (ROOT / "docs/language-models.md").read_text("utf-8")
    for old, new in {
        "Qwen/Qwen3-0.6B": "./tiny",
        "max_steps=100": "max_steps=1, max_completion_length=4, num_generations=2, "
        "per_device_train_batch_size=2",
        "http://127.0.0.1:8000": server,
    }.items():
        assert old in page
        page = page.replace(old, new)
    namespace = {"__name__": "manual"}
    for example in python_blocks(page):
        exec(compile(example, "language-models.md", "exec"), namespace)
    assert namespace["result"].observation["score"] > 0
