from importlib import resources

import torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def tokenizer_with_tools():
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokenizer.chat_template = (resources.files("trl") / "chat_templates/qwen3.jinja").read_text()
    return tokenizer


def tiny_model(tokenizer):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    sizes["max_position_embeddings"] = 8192
    ends = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
    config = LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=2, **sizes, **ends)
    return LlamaForCausalLM(config)
