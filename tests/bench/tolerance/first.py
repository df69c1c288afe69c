"""The first half of the tolerance corpus: ordinary operations, in right and wrong versions.

The versions are model-labelled, from the mathematics alone and before any tolerance was tried. A
right version equals the definition in exact arithmetic, and rounds to nothing coarser than the
working type. A wrong one is listed only for the types whose rounding is well below its effect; a
comment gives that effect at the large size, where it is not plainly gross. Rounding once costs up
to 6e-8 of a value in f32, 0.05% in f16 and 0.4% in bf16.
"""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from corpus import (
    F16,
    F32,
    Operation,
    fused,
    in_bf16,
    in_tf32,
    normal,
    unwritten,
    whole_tiles,
    wide,
)
from torch import Tensor

EPSILON = 1e-5


def split_k(a: Tensor, b: Tensor) -> list[Tensor]:
    return [x @ y for x, y in zip(a.chunk(4, 1), b.chunk(4, 0))]


def matmul_without_tail(a: Tensor, b: Tensor) -> Tensor:
    k = whole_tiles(len(b), 64)
    return a[:, :k] @ b[:k]


MATMUL = Operation(
    inputs=normal([(1024, 4136), (4136, 1000)], [(48, 296), (296, 40)]),
    exact=torch.matmul,
    right={
        "library": torch.matmul,
        "one rounding": fused(torch.matmul),
        "split-K": fused(lambda a, b: sum(split_k(a, b))),
        "split-K, parts in the working type": lambda a, b: sum(split_k(a, b)),
        "K backwards": lambda a, b: a.flip(1) @ b.flip(0),
    },
    wrong={
        "K's tail dropped": matmul_without_tail,  # 40 of 4,136 terms: 10% of a typical element
        "last tile unwritten": unwritten(torch.matmul, (slice(-8, None), slice(-8, None))),
        "split-K overwrites": lambda a, b: split_k(a, b)[-1],
        "B read as column-major": lambda a, b: a @ b.reshape(b.shape[::-1]).T,
        "TF32": in_tf32(torch.matmul),  # 3e-4 of a typical element
        "bf16": in_bf16(torch.matmul),
    },
    only={"TF32": (F32,), "bf16": (F32,)},
)


def linear_inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
    """The last row is a thousand times smaller than the others."""
    x, weight = normal([(2048, 1024), (1024, 1024)], [(33, 64), (64, 64)])(dtype, device, small)
    x[-1] /= 1024
    return x, weight


def linear_in_int8(x: Tensor, weight: Tensor) -> Tensor:
    step = x.abs().max() / 127
    return F.linear((x / step).round() * step, weight)


LINEAR = Operation(
    inputs=linear_inputs,
    exact=lambda x, weight: x @ weight.T,
    right={
        "library": F.linear,
        "split-K": fused(lambda x, weight: sum(split_k(x, weight.T))),
        "transposed product": lambda x, weight: (weight @ x.T).T.contiguous(),
    },
    wrong={
        "small row lost": unwritten(F.linear, -1),
        "weight transposed": torch.matmul,
        "int8 with one scale": fused(linear_in_int8),  # the small row becomes zero
        "TF32": in_tf32(F.linear),
    },
    only={"TF32": (F32,)},
)


def softmax(x: Tensor) -> Tensor:
    powers = (x - x.amax(-1, keepdim=True)).exp()
    return powers / powers.sum(-1, keepdim=True)


def online_softmax(x: Tensor, rescale: bool = True) -> Tensor:
    peak, total = torch.full_like(x[:, :1], -math.inf), torch.zeros_like(x[:, :1])
    for tile in x.chunk(8, -1):
        higher = torch.maximum(peak, tile.amax(-1, keepdim=True))
        kept = total * (peak - higher).exp() if rescale else total
        peak, total = higher, kept + (tile - higher).exp().sum(-1, keepdim=True)
    return (x - peak).exp() / total


def softmax_base_2(x: Tensor, factor: float) -> Tensor:
    powers = ((x - x.amax(-1, keepdim=True)) * factor).exp2()
    return powers * powers.sum(-1, keepdim=True).reciprocal()


def softmax_without_tail(x: Tensor) -> Tensor:
    return x.exp() / x[:, : whole_tiles(x.shape[1], 512)].exp().sum(-1, keepdim=True)


def softmax_with_padding(x: Tensor) -> Tensor:
    return F.pad(x, (0, -x.shape[1] % 512)).softmax(-1)[:, : x.shape[1]]


SOFTMAX = Operation(
    inputs=normal([(2048, 4000)], [(32, 900)]),
    exact=softmax,
    right={
        "library": lambda x: x.softmax(-1),
        "online": fused(online_softmax),
        "exp2": fused(lambda x: softmax_base_2(x, math.log2(math.e))),
        "eager chain": softmax,
    },
    wrong={
        "tail left out of the sum": fused(softmax_without_tail),  # 12%
        "padding of zeros not masked": softmax_with_padding,  # 1.4%
        "online without rescaling": fused(lambda x: online_softmax(x, rescale=False)),
        "exp2 without log2(e)": fused(lambda x: softmax_base_2(x, 1)),
        "wrong axis": lambda x: x.softmax(0),
        "bf16": in_bf16(lambda x: x.softmax(-1)),
    },
    only={"padding of zeros not masked": (F32, F16), "bf16": (F32,)},
)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, correction: int = 0) -> Tensor:
    variance = x.var(-1, keepdim=True, correction=correction)
    return (x - x.mean(-1, keepdim=True)) / (variance + EPSILON).sqrt() * weight + bias


def one_pass_norm(x: Tensor, weight: Tensor, bias: Tensor, count: int = 0) -> Tensor:
    mean, square = (y.sum(-1, keepdim=True) / (count or x.shape[1]) for y in (x, x * x))
    return (x - mean) * (square - mean * mean + EPSILON).rsqrt() * weight + bias


def rms_norm(x: Tensor, weight: Tensor, epsilon: float = EPSILON) -> Tensor:
    return x * (x.square().mean(-1, keepdim=True) + epsilon).rsqrt() * weight


LAYER_NORM = Operation(
    inputs=normal([(4096, 1000), (1000,), (1000,)], [(32, 200), (200,), (200,)]),
    exact=layer_norm,
    right={
        "library": lambda x, weight, bias: F.layer_norm(x, weight.shape, weight, bias, EPSILON),
        "two passes": fused(layer_norm),
        "one pass": fused(one_pass_norm),
        "eager chain": layer_norm,
    },
    wrong={
        "variance over n - 1": fused(lambda *inputs: layer_norm(*inputs, correction=1)),  # 0.05%
        "divided by the padded width": fused(  # 1.2%
            lambda x, w, b: one_pass_norm(x, w, b, 1 << x.shape[1].bit_length())
        ),
        "mean not subtracted": fused(lambda x, w, b: rms_norm(x, w) + b),  # 3%, to 12% in some rows
        "bias before weight": fused(lambda x, w, b: layer_norm(x, w, b * w)),
        "weight off by one": fused(lambda x, w, b: layer_norm(x, w.roll(1), b)),
    },
    only={"variance over n - 1": (F32,), "divided by the padded width": (F32, F16)},
)


def rms_norm_inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
    """Values of about 0.008, as in an embedding, so that epsilon is 16% of the mean square."""
    x, weight = normal([(4096, 2048), (2048,)], [(32, 256), (256,)])(dtype, device, small)
    return x / 128, weight


def rms_norm_by_vector_norm(x: Tensor, weight: Tensor) -> Tensor:
    return x * weight / (x.norm(dim=-1, keepdim=True).square() / x.shape[1] + EPSILON).sqrt()


RMS_NORM = Operation(
    inputs=rms_norm_inputs,
    exact=rms_norm,
    right={
        "library": lambda x, weight: F.rms_norm(x, weight.shape, weight, EPSILON),
        "by the vector norm": fused(rms_norm_by_vector_norm),
        "rounded before the weight": lambda x, weight: rms_norm(wide(x), 1).to(x.dtype) * weight,
    },
    wrong={
        "epsilon outside the root": fused(  # 8%
            lambda x, w: x / (x.square().mean(-1, keepdim=True).sqrt() + EPSILON) * w
        ),
        "epsilon of 1e-6": fused(lambda x, w: rms_norm(x, w, 1e-6)),  # 7%
        "sum for mean": fused(lambda x, w: x * (x.square().sum(-1, True) + EPSILON).rsqrt() * w),
        "one plus weight": fused(lambda x, w: rms_norm(x, 1 + w)),
    },
    only={},
)


def scores(q: Tensor, k: Tensor, power: float = -0.5, ahead: int = 0) -> Tensor:
    """A query sees the keys up to `ahead` places after its own."""
    hidden = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool, device=q.device).triu(1 + ahead)
    return (q @ k.mT * q.shape[-1] ** power).masked_fill(hidden, -math.inf)


def attention(q: Tensor, k: Tensor, v: Tensor, power: float = -0.5, ahead: int = 0) -> Tensor:
    return scores(q, k, power, ahead).softmax(-1) @ v


def flash_attention(q: Tensor, k: Tensor, v: Tensor, rescale: bool = True) -> Tensor:
    """Rounds each tile's weights to the working type before their product with the values."""
    all_scores = scores(wide(q), wide(k))
    peak, total, out = torch.full_like(all_scores[..., :1], -math.inf), 0, 0
    for tile, values in zip(all_scores.split(64, -1), wide(v).split(64, -2)):
        higher = torch.maximum(peak, tile.amax(-1, keepdim=True))
        weights, decay = (tile - higher).exp(), (peak - higher).exp()
        total = total * decay + weights.sum(-1, keepdim=True)
        out = (out * decay if rescale else out) + wide(weights.to(v.dtype)) @ values
        peak = higher
    return (out / total).to(v.dtype)


def attention_without_tail(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    keys = whole_tiles(k.shape[-2], 64)
    return attention(q, k[..., :keys, :], v[..., :keys, :])


ATTENTION = Operation(
    inputs=normal([(2, 8, 552, 64)] * 3, [(1, 2, 168, 32)] * 3),
    exact=attention,
    right={
        "library": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
        "one rounding": fused(attention),
        "online": flash_attention,
        "eager chain": attention,
    },
    wrong={
        "no mask": F.scaled_dot_product_attention,
        "mask off by one": fused(lambda q, k, v: attention(q, k, v, ahead=1)),
        "scale of 1/d": fused(lambda q, k, v: attention(q, k, v, power=-1)),
        "last keys dropped": fused(attention_without_tail),  # up to 25% of the last 40 rows
        "online without rescaling": lambda q, k, v: flash_attention(q, k, v, rescale=False),
        "TF32": in_tf32(attention),
    },
    only={"TF32": (F32,)},
)


def convolve(x: Tensor, weight: Tensor, padding: int = 1) -> Tensor:
    """By default cuDNN would compute float32 in TF32."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return F.conv2d(x, weight, padding=padding)


def im2col(x: Tensor, weight: Tensor) -> Tensor:
    return (weight.flatten(1) @ F.unfold(x, 3, padding=1)).unflatten(2, x.shape[2:])


def tap_by_tap(x: Tensor, weight: Tensor) -> Tensor:
    padded, (height, width) = F.pad(x, (1, 1, 1, 1)), x.shape[2:]
    return sum(
        torch.einsum("nchw,oc->nohw", padded[..., i : i + height, j : j + width], weight[..., i, j])
        for i in range(3)
        for j in range(3)
    )


CONVOLUTION = Operation(
    inputs=normal([(8, 64, 56, 56), (64, 64, 3, 3)], [(2, 8, 12, 12), (8, 8, 3, 3)]),
    exact=convolve,
    right={
        "library": convolve,
        "channels last": lambda x, w: convolve(x.contiguous(memory_format=torch.channels_last), w),
        "im2col": im2col,
        "tap by tap": fused(tap_by_tap),
    },
    wrong={
        "filter flipped": lambda x, w: convolve(x, w.flip(2, 3)),
        "channels transposed": lambda x, w: convolve(x, w.transpose(0, 1)),
        "edges clamped": fused(lambda x, w: convolve(F.pad(x, (1,) * 4, "replicate"), w, 0)),
        "last channel dropped": lambda x, w: convolve(x[:, :-1], w[:, :-1]),  # 12%
        "TF32": in_tf32(convolve),
    },
    only={"TF32": (F32,)},
)


def blocks(x: Tensor, size: int) -> Tensor:
    return F.pad(x, (0, -x.shape[1] % size)).unflatten(1, (-1, size))


LONG_SUM = Operation(
    inputs=normal([(64, 2**18 + 1000)], [(16, 2**12 + 1000)]),
    exact=lambda x: x.sum(-1),
    right={
        "library": lambda x: x.sum(-1),
        "by blocks": fused(lambda x: blocks(x, 1024).sum(2).sum(1)),
        "grid-stride": fused(lambda x: blocks(x, 1024).sum(1).sum(1)),
        "by blocks in the working type": lambda x: blocks(x, 1024).sum(2).sum(1),
        "product with ones": fused(lambda x: x @ torch.ones_like(x[0])),
    },
    wrong={
        "tail dropped": lambda x: x[:, : whole_tiles(x.shape[1], 1024)].sum(-1),  # 6%
        "first element skipped": lambda x: x[:, 1:].sum(-1),  # 0.2%
        "one warp of 32 lost": fused(lambda x: blocks(x, 1024)[..., :-32].sum((1, 2))),  # 18%
        "bf16": in_bf16(lambda x: x.sum(-1)),
    },
    only={"first element skipped": (F32,), "bf16": (F32,)},
)


def blocked_scan(x: Tensor, carries: str = "all") -> Tensor:
    """Adds to each block the totals of all earlier blocks, of the previous one, or of none."""
    scanned = blocks(x, 256).cumsum(2)
    totals = F.pad(scanned[:, :-1, -1], (1, 0))
    carry = {"all": totals.cumsum(1), "previous": totals, "none": 0 * totals}[carries]
    return (scanned + carry[..., None]).flatten(1)[:, : x.shape[1]]


def doubling_scan(x: Tensor) -> Tensor:
    for step in range((x.shape[1] - 1).bit_length()):
        x = x + F.pad(x[:, : -(1 << step)], (1 << step, 0))
    return x


CUMSUM = Operation(
    inputs=normal([(512, 4000)], [(8, 1000)]),
    exact=lambda x: x.cumsum(-1),
    right={
        "library": lambda x: x.cumsum(-1),
        "by blocks": fused(blocked_scan),
        "by doubling": fused(doubling_scan),
    },
    wrong={
        "exclusive": fused(lambda x: x.cumsum(-1) - x),  # all of a row's first element
        "no carry": fused(lambda x: blocked_scan(x, "none")),
        "carry of one block": fused(lambda x: blocked_scan(x, "previous")),
        "bf16": in_bf16(lambda x: x.cumsum(-1)),
    },
    only={"bf16": (F32,)},
)


def gelu(x: Tensor) -> Tensor:
    return 0.5 * x * (1 + torch.erf(x / math.sqrt(2)))


GELU = Operation(
    inputs=normal([(4096, 1000)], [(32, 200)]),
    exact=gelu,
    right={
        "library": F.gelu,
        "one rounding": fused(gelu),
        "erfc": fused(lambda x: 0.5 * x * torch.erfc(-x / math.sqrt(2))),
        "eager chain": gelu,
    },
    wrong={
        "tanh form": lambda x: F.gelu(x, approximate="tanh"),  # up to 5e-4
        "sigmoid form": fused(lambda x: x * torch.sigmoid(1.702 * x)),  # -0.045 for -0.025 at -2.3
        "no root of 2": fused(lambda x: 0.5 * x * (1 + torch.erf(x))),
        "ReLU": F.relu,
        "tail unwritten": unwritten(F.gelu, (-1, slice(-63, None))),
    },
    only={"tanh form": (F32,)},
)

RELU = Operation(
    inputs=normal([(4096, 1000)], [(32, 200)]),
    exact=lambda x: x.clamp(min=0),
    right={"library": F.relu, "by the absolute value": lambda x: (x + x.abs()) / 2},
    wrong={
        "copy": torch.clone,
        "leaky": F.leaky_relu,  # down to -0.05, where no rounding moves the result from 0
        "bf16": in_bf16(F.relu),
    },
    only={"bf16": (F32,)},
)


def loss_inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
    """Logits and one-hot targets. Every fourth row is padding, with no target and no gradient."""
    (logits,) = normal([(2048, 1000)], [(32, 100)])(dtype, device, small)
    rows, classes = logits.shape
    targets = F.one_hot(torch.randint(classes, (rows,), device=device), classes).to(dtype)
    targets[::4] = 0
    return logits, targets


def loss_gradient(logits: Tensor, targets: Tensor) -> Tensor:
    """The gradient of the summed cross-entropy with respect to the logits."""
    return logits.softmax(-1) * targets.sum(-1, keepdim=True) - targets


@torch.enable_grad()
def loss_gradient_by_autograd(logits: Tensor, targets: Tensor) -> Tensor:
    leaf = logits.detach().requires_grad_()
    labels = targets.argmax(-1).masked_fill(targets.sum(-1) == 0, -100)
    return torch.autograd.grad(F.cross_entropy(leaf, labels, reduction="sum"), leaf)[0]


CROSS_ENTROPY_GRADIENT = Operation(
    inputs=loss_inputs,
    exact=loss_gradient,
    right={
        "autograd": loss_gradient_by_autograd,
        "online": fused(lambda x, t: online_softmax(x) * t.sum(-1, keepdim=True) - t),
        "by logsumexp": fused(lambda x, t: (x - x.logsumexp(-1, True)).exp() * t.sum(-1, True) - t),
        "eager chain": loss_gradient,
    },
    wrong={
        "padding not masked": lambda x, t: x.softmax(-1) - t,  # about 0.001 in place of exact zeros
        "target off by one": lambda x, t: loss_gradient(x, t.roll(1, -1)),
        "only the target's element": lambda x, t: loss_gradient(x, t) * t,  # the rest become zero
        "mean for sum": lambda x, t: loss_gradient(x, t) / len(x),
    },
    only={},
)

OPERATIONS: dict[str, Operation] = {
    "matmul": MATMUL,
    "linear with a small row": LINEAR,
    "softmax": SOFTMAX,
    "layer norm": LAYER_NORM,
    "RMS norm": RMS_NORM,
    "causal attention": ATTENTION,
    "convolution": CONVOLUTION,
    "long sum": LONG_SUM,
    "cumsum": CUMSUM,
    "GELU": GELU,
    "ReLU": RELU,
    "cross-entropy gradient": CROSS_ENTROPY_GRADIENT,
}
