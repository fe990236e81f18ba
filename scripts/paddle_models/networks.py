"""The networks behind the samples, written as a Paddle user would write them."""

from dataclasses import dataclass

import paddle
from paddle import Tensor, nn
from paddle.nn import functional


class AddRelu(nn.Layer):
    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return functional.relu(x + y)


def mlp() -> nn.Layer:
    return nn.Sequential(
        nn.Linear(32, 64),
        nn.GELU(),
        nn.Linear(64, 64),
        nn.GELU(),
        nn.LayerNorm(64),
        nn.Linear(64, 10),
        nn.Softmax(),
    )


def conv_norm(channels_in: int, channels_out: int, size: int, stride: int = 1) -> nn.Layer:
    conv = nn.Conv2D(channels_in, channels_out, size, stride, size // 2, bias_attr=False)
    return nn.Sequential(conv, nn.BatchNorm2D(channels_out))


class ResidualBlock(nn.Layer):
    def __init__(self, channels_in: int, channels_out: int, stride: int = 1) -> None:
        super().__init__()
        self.first = conv_norm(channels_in, channels_out, 3, stride)
        self.second = conv_norm(channels_out, channels_out, 3)
        same_shape = stride == 1 and channels_in == channels_out
        self.shortcut = None if same_shape else conv_norm(channels_in, channels_out, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(functional.relu(self.first(x)))
        return functional.relu(y + (x if self.shortcut is None else self.shortcut(x)))


def resnet() -> nn.Layer:
    return nn.Sequential(
        conv_norm(3, 8, 3),
        nn.ReLU(),
        nn.MaxPool2D(3, stride=2, padding=1),
        ResidualBlock(8, 8),
        ResidualBlock(8, 8),
        ResidualBlock(8, 16, stride=2),
        ResidualBlock(16, 16),
        nn.AdaptiveAvgPool2D(1),
        nn.Flatten(),
        nn.Linear(16, 10),
    )


@dataclass(frozen=True)
class LlamaConfig:
    layers: int = 8
    vocabulary: int = 64
    hidden: int = 32
    heads: int = 2
    feed_forward: int = 64

    @property
    def head_size(self) -> int:
        return self.hidden // self.heads


class RMSNorm(nn.Layer):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = self.create_parameter([size], default_initializer=nn.initializer.Constant(1))

    def forward(self, x: Tensor) -> Tensor:
        return x * paddle.rsqrt(paddle.mean(x * x, axis=-1, keepdim=True) + 1e-6) * self.weight


def projection(size_in: int, size_out: int) -> nn.Layer:
    return nn.Linear(size_in, size_out, bias_attr=False)


class Attention(nn.Layer):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.config = config
        self.query = projection(config.hidden, config.hidden)
        self.key = projection(config.hidden, config.hidden)
        self.value = projection(config.hidden, config.hidden)
        self.output = projection(config.hidden, config.hidden)

    def split_heads(self, x: Tensor) -> Tensor:
        return x.reshape([0, 0, self.config.heads, self.config.head_size]).transpose([0, 2, 1, 3])

    def rotate(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        half = self.config.head_size // 2
        return x * cos + paddle.concat([-x[..., half:], x[..., :half]], axis=-1) * sin

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor, mask: Tensor) -> Tensor:
        query = self.rotate(self.split_heads(self.query(x)), cos, sin)
        key = self.rotate(self.split_heads(self.key(x)), cos, sin)
        value = self.split_heads(self.value(x))
        scores = paddle.matmul(query, key, transpose_y=True) * self.config.head_size**-0.5
        context = paddle.matmul(functional.softmax(scores + mask), value)
        return self.output(context.transpose([0, 2, 1, 3]).reshape([0, 0, self.config.hidden]))


class DecoderLayer(nn.Layer):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.attention_norm = RMSNorm(config.hidden)
        self.attention = Attention(config)
        self.feed_forward_norm = RMSNorm(config.hidden)
        self.gate = projection(config.hidden, config.feed_forward)
        self.up = projection(config.hidden, config.feed_forward)
        self.down = projection(config.feed_forward, config.hidden)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor, mask: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x), cos, sin, mask)
        h = self.feed_forward_norm(x)
        return x + self.down(functional.silu(self.gate(h)) * self.up(h))


class Decoder(nn.Layer):
    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.layers = nn.LayerList([DecoderLayer(config) for _ in range(config.layers)])
        self.norm = RMSNorm(config.hidden)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, cos, sin, mask)
        return self.norm(x)


class Llama(nn.Layer):
    """Token ids [batch, length] to logits [batch, length, vocabulary]."""

    def __init__(self, config: LlamaConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocabulary, config.hidden)
        self.decoder = Decoder(config)
        self.head = projection(config.hidden, config.vocabulary)

    def rotary_angles(self, length: Tensor) -> Tensor:
        size = self.config.head_size
        frequencies = 10000.0 ** (paddle.arange(0, size, 2, dtype="float32") / -size)
        positions = paddle.arange(length, dtype="int64").astype("float32")
        angles = positions.unsqueeze(1) * frequencies
        return paddle.concat([angles, angles], axis=-1)

    def forward(self, ids: Tensor) -> Tensor:
        length = ids.shape[1]
        angles = self.rotary_angles(length)
        mask = paddle.triu(paddle.full([length, length], -1e4, "float32"), diagonal=1)
        return self.head(self.decoder(self.embedding(ids), angles.cos(), angles.sin(), mask))
