"""Small configurations of well-known architectures. Each function builds one and applies it."""

import paddle
from paddle import nn
from paddle.nn import functional

WIDTH = 32
HEADS = 4
VOCABULARY = 50


def evaluating(layer):
    layer.eval()
    return layer


def encoder(**options):
    layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, activation="gelu", **options)
    return evaluating(nn.TransformerEncoder(layer, num_layers=2))


def learned(name, *shape):
    attributes = paddle.ParamAttr(f"{name}.w_0", nn.initializer.Constant())
    return paddle.create_parameter(shape, paddle.get_default_dtype(), attr=attributes)


def repeat_for_batch(x, like):
    return x.expand([paddle.shape(like)[0], -1, -1])


def bert(ids, segments):
    positions = paddle.cumsum(paddle.ones_like(ids), axis=1) - 1
    x = nn.Embedding(VOCABULARY, WIDTH, padding_idx=0)(ids)
    x = x + nn.Embedding(32, WIDTH)(positions) + nn.Embedding(2, WIDTH)(segments)
    x = nn.LayerNorm(WIDTH)(x)
    padding = (ids == 0).astype(x.dtype).unsqueeze([1, 2]) * -1e4
    x = encoder()(x, padding)
    return x, paddle.tanh(nn.Linear(WIDTH, WIDTH)(x[:, 0]))


def vit(image):
    patches = nn.Conv2D(3, WIDTH, 8, stride=8)(image).flatten(2).transpose([0, 2, 1])
    x = paddle.concat(
        [repeat_for_batch(learned("class_token", 1, 1, WIDTH), image), patches], axis=1
    )
    x = encoder(normalize_before=True)(x + learned("positions", 1, x.shape[1], WIDTH))
    return nn.Linear(WIDTH, 10)(nn.LayerNorm(WIDTH)(x)[:, 0])


def gpt_block(x, past_keys, past_values):
    fused = nn.Linear(WIDTH, 3 * WIDTH)(nn.LayerNorm(WIDTH)(x))
    by_head = fused.reshape([0, 0, HEADS, 3 * WIDTH // HEADS]).transpose([0, 2, 1, 3])
    query, key, value = paddle.split(by_head, 3, axis=-1)
    keys = paddle.concat([past_keys, key], axis=2)
    values = paddle.concat([past_values, value], axis=2)
    scores = paddle.matmul(query * (WIDTH // HEADS) ** -0.5, keys, transpose_y=True)
    context = paddle.matmul(functional.softmax(scores), values)
    x = x + nn.Linear(WIDTH, WIDTH)(context.transpose([0, 2, 1, 3]).reshape([0, 0, WIDTH]))
    hidden = nn.Linear(WIDTH, 4 * WIDTH)(nn.LayerNorm(WIDTH)(x))
    return x + nn.Linear(4 * WIDTH, WIDTH)(functional.gelu(hidden, approximate=True)), keys, values


def gpt_step(token, *cache):
    """One token through two layers. Returns the logits and the longer cache."""
    embedding = nn.Embedding(VOCABULARY, WIDTH)
    position = paddle.zeros_like(token) + paddle.shape(cache[0])[2].astype("int64")
    x = embedding(token) + nn.Embedding(32, WIDTH)(position)
    grown = []
    for keys, values in zip(cache[::2], cache[1::2], strict=True):
        x, *layer_cache = gpt_block(x, keys, values)
        grown += layer_cache
    return paddle.matmul(nn.LayerNorm(WIDTH)(x), embedding.weight, transpose_y=True), *grown


def unet(image, time, layout="NCHW"):
    channel_axis = layout.index("C")
    angles = time.unsqueeze(1) * paddle.exp(paddle.arange(4).astype(time.dtype) * -1.0)
    time_features = paddle.concat([paddle.sin(angles), paddle.cos(angles)], axis=1)

    def conv(x, channels, stride=1):
        return nn.Conv2D(x.shape[channel_axis], channels, 3, stride, 1, data_format=layout)(x)

    def block(x, channels):
        x = conv(x, channels)
        shift = nn.Linear(8, channels)(time_features)
        y = x + shift.unsqueeze([2, 3] if layout == "NCHW" else [1, 2])
        return x + conv(functional.silu(nn.GroupNorm(4, channels, data_format=layout)(y)), channels)

    top = block(image, 8)
    middle = block(conv(top, 8, stride=2), 16)
    bottom = block(functional.avg_pool2d(middle, 2, data_format=layout), 16)
    up = functional.interpolate(bottom, scale_factor=2, mode="nearest", data_format=layout)
    middle = block(paddle.concat([up, middle], channel_axis), 16)
    up = nn.Conv2DTranspose(16, 8, 2, stride=2, data_format=layout)(middle)
    return conv(block(paddle.concat([up, top], channel_axis), 8), 3)


def sine_positions(features):
    ones = paddle.ones_like(features[:, 0])
    scales = 100.0 ** (paddle.arange(WIDTH // 4).astype(features.dtype) / (WIDTH // 4))
    parts = []
    for axis in (1, 2):
        angles = ones.cumsum(axis).unsqueeze(-1) / scales
        parts.append(paddle.stack([paddle.sin(angles), paddle.cos(angles)], axis=4).flatten(3))
    return paddle.concat(parts, axis=3).flatten(1, 2)


def detr_decoder(features):
    memory = nn.Conv2D(8, WIDTH, 1)(features).flatten(2).transpose([0, 2, 1])
    layer = nn.TransformerDecoderLayer(WIDTH, HEADS, 2 * WIDTH)
    decoder = evaluating(nn.TransformerDecoder(layer, num_layers=2, norm=nn.LayerNorm(WIDTH)))
    x = decoder(
        repeat_for_batch(learned("queries", 1, 6, WIDTH), features),
        memory + sine_positions(features),
    )
    centres, sizes = functional.sigmoid(nn.Linear(WIDTH, 4)(x)).split(2, axis=-1)
    boxes = paddle.concat([centres - sizes / 2, centres + sizes / 2], axis=-1).clip(0, 1)
    return boxes, functional.softmax(nn.Linear(WIDTH, 5)(x))[..., :-1]


def channels_last_resnet(image):
    def conv_norm(x, channels, stride=1):
        x = nn.Conv2D(x.shape[-1], channels, 3, stride, 1, data_format="NHWC")(x)
        return evaluating(nn.BatchNorm2D(channels, data_format="NHWC"))(x)

    x = functional.relu(conv_norm(image, 8, stride=2))
    x = functional.max_pool2d(x, 3, 2, 1, data_format="NHWC")
    for _ in range(2):
        x = functional.relu(x + conv_norm(functional.relu(conv_norm(x, 8)), 8))
    pooled = functional.adaptive_avg_pool2d(x, 1, data_format="NHWC")
    return nn.Linear(8, 10)(pooled.flatten(1))


def vision(name, **options):
    network = getattr(paddle.vision.models, name)
    return lambda image: evaluating(network(num_classes=10, **options))(image)
