"""Every public layer of paddle.nn, with arguments and inputs that suit it."""

import paddle
from paddle import nn

from harness import dyn, given, integers, tensor

ROWS = tensor(dyn(3), 4)
LINES = tensor(dyn(2), 4, 6)
IMAGES = tensor(dyn(2), 4, 6, 6)
VOLUMES = tensor(dyn(2), 4, 4, 6, 6)
BY_RANK = {"1D": LINES, "2D": IMAGES, "3D": VOLUMES}
SEQUENCES = tensor(dyn(2), dyn(5), 4)
CHANCES = tensor(dyn(3), 4, low=0.1, high=0.9)
CLASSES = integers(dyn(3), low=0, high=4)
SIGNS = given([[1.0, -1.0, 1.0, 1.0]] * 3, dynamic=(0,))

PLAIN = (
    "CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh Identity LeakyReLU LogSigmoid "
    "LogSoftmax Mish PReLU RReLU ReLU ReLU6 SELU SiLU Sigmoid Silu Softmax Softmax2D Softplus "
    "Softshrink Softsign Swish Tanh Tanhshrink ThresholdedReLU Flatten Dropout Dropout2D "
    "AlphaDropout FeatureAlphaDropout"
)
# A family's arguments, for each of its ranks.
RANKED = {
    "AdaptiveAvgPool": (3,),
    "AdaptiveMaxPool": (3,),
    "AvgPool": (2,),
    "MaxPool": (2,),
    "LPPool": (2, 2),
    "BatchNorm": (4,),
    "InstanceNorm": (4,),
    "Conv": (4, 2, 3),
    "Pad": (1,),
    "ZeroPad": (1,),
    "CircularPad": (1,),
    "ReflectionPad": (1,),
    "ReplicationPad": (1,),
    "ConstantPad": (1, 2.0),
}


class Unpooled(nn.Layer):
    def __init__(self, rank):
        super().__init__()
        self.pool = getattr(nn, f"MaxPool{rank}")(2, return_mask=True)
        self.unpool = getattr(nn, f"MaxUnPool{rank}")(2)

    def forward(self, x):
        pooled, indices = self.pool(x)
        return self.unpool(pooled, indices)


class Doubled(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        return x * 2

    @staticmethod
    def backward(context, dy):
        return dy * 2


class Containers(nn.Layer):
    """Also a buffer that is not persistable, a PyLayer, and a list that a loop fills."""

    def __init__(self):
        super().__init__()
        self.layers = nn.LayerList([nn.Linear(4, 4)])
        self.named = nn.LayerDict({"last": nn.Tanh()})
        self.weights = nn.ParameterList([self.create_parameter([4])])
        self.register_buffer("offset", paddle.arange(4.0), persistable=False)

    def forward(self, x):
        rows = []
        for i in range(paddle.shape(x)[0]):
            rows.append(self.layers[0](x[i]) * self.weights[0])
        return self.named["last"](Doubled.apply(paddle.stack(rows)) + self.offset)


def made(name, *arguments, **options):
    return lambda: getattr(nn, name)(*arguments, **options)


def entry(name, operands, *arguments, **options):
    operands = operands if isinstance(operands, tuple) else (operands,)
    return name, (made(name, *arguments, **options), operands)


def encoder_layer():
    return nn.TransformerEncoderLayer(4, 2, 8)


def decoder_layer():
    return nn.TransformerDecoderLayer(4, 2, 8)


PAIRED_LOSSES = "L1Loss MSELoss SmoothL1Loss KLDivLoss BCEWithLogitsLoss MultiLabelSoftMarginLoss"

# By name: a function that makes the layer, and its inputs.
LAYERS = dict(
    [
        *(entry(name, IMAGES) for name in PLAIN.split()),
        *(
            entry(family + rank, x, *arguments)
            for family, arguments in RANKED.items()
            for rank, x in BY_RANK.items()
            if family + rank != "LPPool3D"
        ),
        *(entry(f"Conv{rank}Transpose", x, 4, 2, 3) for rank, x in BY_RANK.items()),
        *((f"MaxUnPool{r}", (lambda r=r: Unpooled(r), (x,))) for r, x in BY_RANK.items()),
        entry("FractionalMaxPool2D", IMAGES, 4, random_u=0.3),
        entry("FractionalMaxPool3D", VOLUMES, 3, 2, random_u=0.7),
        entry("Dropout3D", VOLUMES),
        entry("BatchNorm", IMAGES, 4),
        entry("GroupNorm", IMAGES, 2, 4),
        entry("LayerNorm", IMAGES, 6),
        entry("LocalResponseNorm", IMAGES, 3),
        entry("SpectralNorm", tensor(3, 4), [3, 4]),
        entry("Maxout", IMAGES, 2),
        entry("ChannelShuffle", IMAGES, 2),
        entry("PixelShuffle", IMAGES, 2),
        entry("PixelUnshuffle", IMAGES, 2),
        entry("Unfold", IMAGES, 2),
        entry("Fold", tensor(2, 4, 6), [3, 4], 2),
        entry("Unflatten", LINES, 2, [2, 3]),
        entry("Upsample", IMAGES, [4, 9], mode="bicubic"),
        entry("UpsamplingBilinear2D", IMAGES, scale_factor=2),
        entry("UpsamplingNearest2D", IMAGES, [5, 7]),
        entry("Linear", ROWS, 4, 2),
        entry("Bilinear", (ROWS, ROWS), 4, 4, 2),
        entry("Embedding", CLASSES, 4, 3),
        entry("CosineSimilarity", (ROWS, ROWS)),
        entry("PairwiseDistance", (ROWS, ROWS)),
        ("Sequential", (lambda: nn.Sequential(nn.Linear(4, 3), nn.ReLU()), (ROWS,))),
        ("LayerList", (Containers, (ROWS,))),
        *(entry(name, SEQUENCES, 4, 3, 2, "bidirect") for name in ("LSTM", "GRU", "SimpleRNN")),
        *(entry(name, ROWS, 4, 3) for name in ("LSTMCell", "GRUCell", "SimpleRNNCell")),
        ("RNN", (lambda: nn.RNN(nn.LSTMCell(4, 3)), (SEQUENCES,))),
        ("BiRNN", (lambda: nn.BiRNN(nn.GRUCell(4, 3), nn.GRUCell(4, 3)), (SEQUENCES,))),
        entry("MultiHeadAttention", SEQUENCES, 4, 2),
        entry("Transformer", (SEQUENCES, SEQUENCES), 4, 2, 1, 1, 8),
        ("TransformerEncoderLayer", (encoder_layer, (SEQUENCES,))),
        ("TransformerDecoderLayer", (decoder_layer, (SEQUENCES, SEQUENCES))),
        ("TransformerEncoder", (lambda: nn.TransformerEncoder(encoder_layer(), 2), (SEQUENCES,))),
        (
            "TransformerDecoder",
            (lambda: nn.TransformerDecoder(decoder_layer(), 2), (SEQUENCES, SEQUENCES)),
        ),
        *(entry(name, (ROWS, CHANCES)) for name in PAIRED_LOSSES.split()),
        entry("BCELoss", (CHANCES, CHANCES)),
        entry("PoissonNLLLoss", (ROWS, CHANCES)),
        entry("GaussianNLLLoss", (ROWS, ROWS, CHANCES)),
        *(
            entry(name, (ROWS, CLASSES))
            for name in ("CrossEntropyLoss", "NLLLoss", "MultiMarginLoss")
        ),
        entry(
            "MultiLabelMarginLoss", (tensor(2, 4), given([[3, 0, -1, 1], [1, -1, 0, 0]], "int64"))
        ),
        *(entry(name, (ROWS, SIGNS)) for name in ("SoftMarginLoss", "HingeEmbeddingLoss")),
        entry("MarginRankingLoss", (ROWS, ROWS, SIGNS)),
        entry("CosineEmbeddingLoss", (ROWS, ROWS, given([1, -1, 1], "int64", dynamic=(0,)))),
        entry("TripletMarginLoss", (ROWS, ROWS, ROWS)),
        entry("TripletMarginWithDistanceLoss", (ROWS, ROWS, ROWS)),
        entry("HSigmoidLoss", (ROWS, integers(dyn(3), 1, low=0, high=6)), 4, 6),
        entry(
            "CTCLoss",
            (
                tensor(5, dyn(2), 4),
                given([[1, 1, 2], [3, 2, 0]], "int32", dynamic=(0,)),
                given([5, 4], "int64", dynamic=(0,)),
                given([3, 2], "int64", dynamic=(0,)),
            ),
        ),
        entry(
            "RNNTLoss",
            (
                tensor(dyn(2), 4, 3, 5),
                given([[1, 4], [3, 0]], "int32", dynamic=(0,)),
                given([4, 3], "int32", dynamic=(0,)),
                given([2, 1], "int32", dynamic=(0,)),
            ),
        ),
    ]
)

NOT_SAVED = {
    # These compute nothing of their own.
    *("Layer", "RNNCellBase", "LayerDict", "ParameterList", "ParameterDict"),
    # A CPU build of Paddle cannot save these.
    *("AdaptiveLogSoftmaxWithLoss", "SyncBatchNorm"),
}
