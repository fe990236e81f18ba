"""GPT-2 in Paddle, with weights from Hugging Face, and greedy decoding over a KV cache."""

import json
from pathlib import Path
from typing import Any

import paddle
from huggingface_hub import hf_hub_download
from paddle import nn
from safetensors.numpy import load_file

Tensor = Any


class Block(nn.Layer):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width, self.heads = width, heads
        self.ln_1, self.ln_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attn = nn.LayerDict(
            {"c_attn": nn.Linear(width, 3 * width), "c_proj": nn.Linear(width, width)}
        )
        self.mlp = nn.LayerDict(
            {"c_fc": nn.Linear(width, 4 * width), "c_proj": nn.Linear(4 * width, width)}
        )

    def forward(self, x: Tensor, past: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """With `past` keys and values, `x` is one more token. Without, it is a whole prompt."""
        head_width = self.width // self.heads
        queries, keys, values = (
            part.reshape([0, 0, self.heads, head_width]).transpose([0, 2, 1, 3])
            for part in self.attn["c_attn"](self.ln_1(x)).split(3, -1)
        )
        if past:
            keys, values = paddle.concat([past[0], keys], 2), paddle.concat([past[1], values], 2)
        scores = paddle.matmul(queries, keys, transpose_y=True) * head_width**-0.5
        if not past:
            positions = paddle.arange(paddle.shape(x)[1])
            is_later = positions.unsqueeze(0) > positions.unsqueeze(1)
            scores = scores + is_later.astype("float32") * paddle.finfo(paddle.float32).min
        mixed = paddle.matmul(nn.functional.softmax(scores), values).transpose([0, 2, 1, 3])
        x = x + self.attn["c_proj"](mixed.reshape([0, 0, self.width]))
        hidden = nn.functional.gelu(self.mlp["c_fc"](self.ln_2(x)), approximate=True)
        return x + self.mlp["c_proj"](hidden), [keys, values]


class GPT2(nn.Layer):
    """Continues a prompt by `count` tokens, each the most likely one."""

    def __init__(self, config: dict[str, int]) -> None:
        super().__init__()
        width = config["n_embd"]
        self.longest_text = config["n_positions"]
        self.wte = nn.Embedding(config["vocab_size"], width)
        self.wpe = nn.Embedding(self.longest_text, width)
        self.h = nn.LayerList(Block(width, config["n_head"]) for _ in range(config["n_layer"]))
        self.ln_f = nn.LayerNorm(width)

    def predict(
        self, ids: Tensor, positions: Tensor, cache: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        """The next token, and each block's keys and values."""
        x = self.wte(ids) + self.wpe(positions)
        grown: list[Tensor] = []
        for index, block in enumerate(self.h):
            x, present = block(x, cache[2 * index : 2 * index + 2])
            grown = grown + present
        logits = paddle.matmul(self.ln_f(x[:, -1]), self.wte.weight, transpose_y=True)
        return logits.argmax(-1, keepdim=True), grown

    def forward(self, prompt: Tensor, count: Tensor) -> Tensor:
        length = paddle.shape(prompt)[1].astype("int64")
        token, cache = self.predict(prompt, paddle.arange(length), [])
        text = paddle.concat([prompt, token], 1)
        position = length.reshape([1])
        # Its condition is a tensor, so the export holds this loop and does not unroll it.
        while position + 1 < length + count:
            token, cache = self.predict(token, position, cache)
            text = paddle.concat([text, token], 1)
            position = position + 1
        return text


def load_gpt2(name: str) -> GPT2:
    with paddle.LazyGuard():  # Drawing weights only to replace them would take seconds.
        model = GPT2(json.loads(Path(hf_hub_download(name, "config.json")).read_text()))
    saved = load_file(hf_hub_download(name, "model.safetensors"))
    weights = {key.removeprefix("transformer."): value for key, value in saved.items()}
    for key, parameter in model.named_parameters():
        parameter.get_tensor().set(weights.pop(key), paddle.CPUPlace())
    model.eval()
    return model


def export_gpt2(model: GPT2, folder: Path) -> None:
    prompt = paddle.static.InputSpec([1, None], "int64", "prompt")
    count = paddle.static.InputSpec([], "int64", "count")
    paddle.jit.save(model, str(folder / "model"), input_spec=[prompt, count])
