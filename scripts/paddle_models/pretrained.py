"""Published models in Paddle, with their weights from Hugging Face."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import paddle
from huggingface_hub import hf_hub_download
from paddle import nn
from safetensors.numpy import load_file

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESNET18 = "timm/resnet18.a1_in1k"

# Paddle's names for the parts of an encoder layer, and BERT's.
BERT_NAMES = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


class SentenceEncoder(nn.Layer):
    """BERT, with the mean of its tokens as the sentence's embedding."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.word_embeddings = nn.Embedding(config["vocab_size"], width)
        self.position_embeddings = nn.Embedding(config["max_position_embeddings"], width)
        self.token_type_embeddings = nn.Embedding(config["type_vocab_size"], width)
        self.LayerNorm = nn.LayerNorm(width, epsilon)
        sizes = width, config["num_attention_heads"], config["intermediate_size"]
        self.layer = nn.LayerList(
            nn.TransformerEncoderLayer(*sizes, 0.0, "gelu", layer_norm_eps=epsilon)
            for _ in range(config["num_hidden_layers"])
        )

    def forward(self, ids: Any, mask: Any) -> Any:
        x = self.word_embeddings(ids) + self.token_type_embeddings(paddle.zeros_like(ids))
        x = self.LayerNorm(x + self.position_embeddings(paddle.arange(paddle.shape(ids)[1])))
        present = mask.astype("float32")
        bias = (1 - present).unsqueeze([1, 2]) * paddle.finfo(paddle.float32).min
        for layer in self.layer:
            x = layer(x, bias)
        return (x * present.unsqueeze(2)).sum(1) / present.sum(1, keepdim=True)


def with_weights(network: nn.Layer, model: str, saved_name: Callable[[str], str]) -> nn.Layer:
    saved = load_file(hf_hub_download(model, "model.safetensors"))
    linear = {name for name, layer in network.named_sublayers() if isinstance(layer, nn.Linear)}
    for name, parameter in network.named_parameters():
        value = saved[saved_name(name)]
        # PyTorch keeps a linear layer's matrix the other way round.
        parameter.set_value(value.T.copy() if name.rpartition(".")[0] in linear else value)
    network.eval()
    return network


def minilm() -> nn.Layer:
    def saved_name(name: str) -> str:
        if match := re.fullmatch(r"(layer\.\d+)\.(.+)\.(\w+)", name):
            return f"encoder.{match[1]}.{BERT_NAMES[match[2]]}.{match[3]}"
        return f"embeddings.{name}"

    config = json.loads(Path(hf_hub_download(MINILM, "config.json")).read_text())
    return with_weights(SentenceEncoder(config), MINILM, saved_name)


def resnet18() -> nn.Layer:
    def saved_name(name: str) -> str:
        return name.replace("._mean", ".running_mean").replace("._variance", ".running_var")

    return with_weights(paddle.vision.models.resnet18(), RESNET18, saved_name)
