"""The held-out second half of the tolerance corpus: twelve operations that the first half lacks.

The versions are model-labelled, from the mathematics alone and without sight of any tolerance, by
the rule in first.py's docstring. A comment gives a wrong version's effect at the large size, as a
share of a typical element unless it says otherwise, where that effect is not plainly gross.
"""

from __future__ import annotations

import math
from functools import partial

import torch
import torch.nn.functional as F
from corpus import (
    F16,
    F32,
    Operation,
    Version,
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
GROUPS = 8


def group_norm(x: Tensor, weight: Tensor, bias: Tensor, correction: int = 0) -> Tensor:
    groups = x.reshape(len(x), GROUPS, -1)
    variance = groups.var(-1, keepdim=True, correction=correction)
    normed = (groups - groups.mean(-1, keepdim=True)) / (variance + EPSILON).sqrt()
    return normed.view_as(x) * weight[:, None, None] + bias[:, None, None]


def folded_group_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Folds one-pass statistics into a scale and a shift for each channel."""
    mean, square = (
        y.reshape(len(x), GROUPS, -1).mean(-1).repeat_interleave(len(weight) // GROUPS, 1)
        for y in (x, x * x)
    )
    scale = weight * (square - mean * mean + EPSILON).rsqrt()
    return x * scale[..., None, None] + (bias - mean * scale)[..., None, None]


def group_norm_with_group_weights(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    group = torch.arange(len(weight), device=x.device) // (len(weight) // GROUPS)
    return group_norm(x, weight[group], bias[group])


GROUP_NORM = Operation(
    inputs=normal([(64, 64, 14, 14), (64,), (64,)], [(4, 32, 6, 6), (32,), (32,)]),
    exact=group_norm,
    right={
        "library": lambda x, w, b: F.group_norm(x, GROUPS, w, b, EPSILON),
        "two passes": fused(group_norm),
        "scale and shift": fused(folded_group_norm),
        "eager chain": group_norm,
    },
    wrong={
        "variance over n - 1": fused(partial(group_norm, correction=1)),  # 0.02%
        "statistics per channel": lambda x, w, b: F.group_norm(x, len(w), w, b, EPSILON),  # 6%
        "statistics per sample": lambda x, w, b: F.group_norm(x, 1, w, b, EPSILON),  # 2%
        "weights indexed by group": fused(group_norm_with_group_weights),
        "no bias": fused(lambda x, w, b: group_norm(x, w, 0 * b)),
        "bf16": in_bf16(fused(group_norm)),
    },
    only={"variance over n - 1": (F32,), "statistics per sample": (F32, F16), "bf16": (F32,)},
)


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    return gate * gate.sigmoid() * up


SWIGLU = Operation(
    inputs=normal([(2048, 2752)] * 2, [(32, 200)] * 2),
    exact=swiglu,
    right={
        "library": lambda gate, up: F.silu(gate) * up,
        "one rounding": fused(lambda gate, up: gate * up / (1 + (-gate).exp())),
        "by tanh": fused(lambda gate, up: 0.5 * gate * (1 + (0.5 * gate).tanh()) * up),
        "eager chain": swiglu,
    },
    wrong={
        "gate and up swapped": lambda gate, up: F.silu(up) * gate,
        "sigmoid for SiLU": lambda gate, up: gate.sigmoid() * up,
        "GELU for SiLU": lambda gate, up: F.gelu(gate) * up,  # 16%
        "hard swish": lambda gate, up: F.hardswish(gate) * up,  # 9%
        "tail unwritten": unwritten(fused(swiglu), (-1, slice(-64, None))),
        "bf16": in_bf16(swiglu),
    },
    only={"bf16": (F32,)},
)


def rotary_inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
    """Queries, and tables of the cosine and the sine for each position and frequency."""
    (x,) = normal([(2, 16, 1000, 128)], [(1, 2, 40, 32)])(dtype, device, small)
    positions, half = x.shape[-2], x.shape[-1] // 2
    frequencies = 10000 ** (-torch.arange(half, device=device) / half)
    angles = torch.arange(positions, device=device)[:, None] * frequencies
    return x, angles.cos().to(dtype), angles.sin().to(dtype)


def rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


def complex_rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    turned = torch.complex(*x.chunk(2, -1)) * torch.complex(cos, sin)
    return torch.cat([turned.real, turned.imag], -1)


def rotate_half(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    a, b = x.chunk(2, -1)
    return torch.addcmul(x * cos.repeat(1, 2), torch.cat([-b, a], -1), sin.repeat(1, 2))


def interleaved_rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    a, b = x[..., ::2], x[..., 1::2]
    return torch.stack([a * cos - b * sin, b * cos + a * sin], -1).flatten(-2)


def rotary_from_overwritten(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    a, b = x.chunk(2, -1)
    a = a * cos - b * sin
    return torch.cat([a, b * cos + a * sin], -1)


ROTARY = Operation(
    inputs=rotary_inputs,
    exact=rotary,
    right={
        "one rounding": fused(rotary),
        "complex product": fused(complex_rotary),
        "rotate half": rotate_half,
        "eager chain": rotary,
    },
    wrong={
        "interleaved pairs": fused(interleaved_rotary),
        "turned backwards": fused(lambda x, cos, sin: rotary(x, cos, -sin)),
        "position off by one": fused(  # 25%: gross at high frequencies, nothing at low ones
            lambda x, cos, sin: rotary(x, cos.roll(1, 0), sin.roll(1, 0))
        ),
        "first half overwritten too soon": fused(rotary_from_overwritten),
        "tables in bf16": lambda x, cos, sin: rotary(  # 0.1%
            x, *map(in_bf16(torch.clone), (cos, sin))
        ),
    },
    only={"tables in bf16": (F32,)},
)


def log_softmax(x: Tensor) -> Tensor:
    shifted = x - x.amax(-1, keepdim=True)
    return shifted - shifted.exp().sum(-1, keepdim=True).log()


def tile_logsumexps(x: Tensor) -> Tensor:
    return torch.stack([tile.logsumexp(-1) for tile in x.split(1024, -1)], -1)


LOG_SOFTMAX = Operation(
    inputs=normal([(1024, 5000)], [(16, 1250)]),
    exact=log_softmax,
    right={
        "library": lambda x: x.log_softmax(-1),
        "by tiles": fused(lambda x: x - tile_logsumexps(x).logsumexp(-1, True)),
        "by logsumexp": lambda x: x - x.logsumexp(-1, True),
        "eager chain": log_softmax,
    },
    wrong={
        "maximum not added back": fused(
            lambda x: x - (x - x.amax(-1, True)).exp().sum(-1, True).log()
        ),
        "log2 for log": fused(lambda x: x - x.logsumexp(-1, True) / math.log(2)),
        "largest tile only": fused(lambda x: x - tile_logsumexps(x).amax(-1, True)),  # 17%
        "tail left out of the sum": fused(  # 0.2 on values of about -9: 2%
            lambda x: x - x[:, : whole_tiles(x.shape[1], 1024)].logsumexp(-1, True)
        ),
        "padding of zeros not masked": fused(  # 0.014 on values of about -9: 0.16%
            lambda x: x - F.pad(x, (0, -x.shape[1] % 1024)).logsumexp(-1, True)
        ),
        "log of softmax plus 1e-8": fused(lambda x: (x.softmax(-1) + 1e-8).log()),  # up to 0.01
    },
    only={
        "tail left out of the sum": (F32, F16),
        "padding of zeros not masked": (F32,),
        "log of softmax plus 1e-8": (F32,),
    },
)


def depthwise(x: Tensor, weight: Tensor, bias: Tensor, mode: str = "constant") -> Tensor:
    """By default cuDNN would compute float32 in TF32."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return F.conv2d(F.pad(x, (3,) * 4, mode), weight, bias, groups=len(weight))


def depthwise_by_taps(x: Tensor, weight: Tensor, bias: Tensor, taps: int = 49) -> Tensor:
    padded, (height, width) = F.pad(x, (3,) * 4), x.shape[2:]
    out = bias[:, None, None]
    for i, j in (divmod(tap, 7) for tap in range(taps)):
        out = out + padded[..., i : i + height, j : j + width] * weight[:, :, i, j, None]
    return out


def depthwise_by_rows(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    windows = F.pad(x, (3,) * 4).unfold(3, 7, 1)
    rows = (windows[:, :, i : i + x.shape[2]] * weight[:, :, i, None] for i in range(7))
    return sum(row.sum(-1) for row in rows) + bias[:, None, None]


DEPTHWISE_CONVOLUTION = Operation(
    inputs=normal([(8, 96, 56, 56), (96, 1, 7, 7), (96,)], [(2, 8, 12, 12), (8, 1, 7, 7), (8,)]),
    exact=depthwise,
    right={
        "library": depthwise,
        "tap by tap": fused(depthwise_by_taps),
        "tap by tap in the working type": depthwise_by_taps,
        "row by row": fused(depthwise_by_rows),
    },
    wrong={
        "filter transposed": lambda x, w, b: depthwise(x, w.mT.contiguous(), b),
        "edges wrap around": fused(partial(depthwise, mode="circular")),
        "last tap dropped": fused(partial(depthwise_by_taps, taps=48)),  # 14%
        "no bias": lambda x, w, b: depthwise(x, w, 0 * b),  # 14%
        "TF32": in_tf32(depthwise),
    },
    only={"TF32": (F32,)},
)

RATE, BETA_1, BETA_2, DECAY, ADAM_EPSILON, STEP = 0.01, 0.9, 0.999, 0.1, 1e-8, 10


def adam_inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
    """Parameters of about 0.02, a gradient, and the moments that earlier gradients left."""
    p, g = normal([(1024, 1000)] * 2, [(32, 200)] * 2)(F32, device, small)
    m = v = 0
    for _ in range(STEP - 1):
        earlier = torch.randn_like(g)
        m, v = BETA_1 * m + (1 - BETA_1) * earlier, BETA_2 * v + (1 - BETA_2) * earlier.square()
    return tuple(x.to(dtype) for x in (p / 50, g, m, v))


def adamw(
    p: Tensor, g: Tensor, m: Tensor, v: Tensor, step: float = STEP, decay: float = DECAY
) -> Tensor:
    """The parameters after the step."""
    m = (BETA_1 * m + (1 - BETA_1) * g) / (1 - BETA_1**step)
    v = (BETA_2 * v + (1 - BETA_2) * g * g) / (1 - BETA_2**step)
    return p - RATE * (m / (v.sqrt() + ADAM_EPSILON) + decay * p)


def adamw_as_in_torch_optim(p: Tensor, g: Tensor, m: Tensor, v: Tensor) -> Tensor:
    m, v = m.lerp(g, 1 - BETA_1), (v * BETA_2).addcmul(g, g, value=1 - BETA_2)
    denominator = v.sqrt() / math.sqrt(1 - BETA_2**STEP) + ADAM_EPSILON
    return (p * (1 - RATE * DECAY)).addcdiv(m, denominator, value=-RATE / (1 - BETA_1**STEP))


ADAMW = Operation(
    inputs=adam_inputs,
    exact=adamw,
    right={
        "one rounding": fused(adamw),
        "torch.optim's order": adamw_as_in_torch_optim,
        "torch.optim's order, one rounding": fused(adamw_as_in_torch_optim),
        "eager chain": adamw,
    },
    wrong={
        "no bias correction": fused(partial(adamw, step=math.inf)),
        "step off by one": fused(partial(adamw, step=STEP - 1)),  # 0.9% of the update: 0.15%
        "no weight decay": fused(partial(adamw, decay=0)),  # 0.1%
        "decay added to the gradient": fused(  # 0.1%
            lambda p, g, m, v: adamw(p, g + DECAY * p, m, v, decay=0)
        ),
        "first moment not read": fused(lambda p, g, m, v: adamw(p, g, 0 * m, v)),  # 14%
        "no update": lambda p, g, m, v: p.clone(),  # 16%
    },
    only={
        "step off by one": (F32,),
        "no weight decay": (F32,),
        "decay added to the gradient": (F32,),
    },
)


def norm_gradient(
    dy: Tensor, x: Tensor, weight: Tensor, centre: bool = True, project: bool = True
) -> Tensor:
    """The gradient of layer norm with respect to its input."""
    scale = (x.var(-1, keepdim=True, correction=0) + EPSILON).rsqrt()
    normed, g = (x - x.mean(-1, keepdim=True)) * scale, dy * weight
    mean = g.mean(-1, keepdim=True) if centre else 0
    projection = normed * (g * normed).mean(-1, keepdim=True) if project else 0
    return (g - mean - projection) * scale


def norm_gradient_by_sums(dy: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    g = dy * weight
    mean, square, g_mean, gx_mean = (y.mean(-1, keepdim=True) for y in (x, x * x, g, g * x))
    scale = (square - mean * mean + EPSILON).rsqrt()
    slope = (g_mean * mean - gx_mean) * scale**3
    return scale * g + slope * x - (slope * mean + g_mean * scale)


@torch.enable_grad()
def norm_gradient_by_autograd(dy: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    leaf = x.detach().requires_grad_()
    out = F.layer_norm(leaf, weight.shape, weight, torch.zeros_like(weight), EPSILON)
    return torch.autograd.grad(out, leaf, dy)[0]


LAYER_NORM_GRADIENT = Operation(
    inputs=normal([(4096, 384), (4096, 384), (384,)], [(32, 96), (32, 96), (96,)]),
    exact=norm_gradient,
    right={
        "autograd": norm_gradient_by_autograd,
        "one rounding": fused(norm_gradient),
        "by four sums": fused(norm_gradient_by_sums),
        "eager chain": norm_gradient,
    },
    wrong={
        # Each of these two is 5%, and over 15% in some rows.
        "mean's term dropped": fused(partial(norm_gradient, centre=False)),
        "variance's term dropped": fused(partial(norm_gradient, project=False)),
        "weight applied last": fused(lambda dy, x, w: norm_gradient(dy, x, 1) * w),  # 10%
        "weight ignored": fused(lambda dy, x, w: norm_gradient(dy, x, 1)),
        "input saved in bf16": lambda dy, x, w: norm_gradient(  # 0.02%
            dy, in_bf16(torch.clone)(x), w
        ),
    },
    only={"input saved in bf16": (F32,)},
)


def mlp_inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
    """Each layer's weights are divided by the root of its fan-in."""
    x, up, bias, down = normal(
        [(1000, 512), (2080, 512), (2080,), (512, 2080)], [(24, 32), (160, 32), (160,), (32, 160)]
    )(dtype, device, small)
    return x, up / math.sqrt(up.shape[1]), bias, down / math.sqrt(down.shape[1])


def mlp(x: Tensor, up: Tensor, bias: Tensor, down: Tensor, activation: Version = F.gelu) -> Tensor:
    return activation(x @ up.T + bias) @ down.T


def tiled_mlp(x: Tensor, up: Tensor, bias: Tensor, down: Tensor) -> Tensor:
    """Rounds each tile of the hidden layer to the working type before the second product."""
    hidden = F.gelu(F.linear(*map(wide, (x, up, bias)))).to(x.dtype)
    tiles = zip(hidden.split(128, 1), down.split(128, 1))
    return sum(wide(h) @ wide(w).T for h, w in tiles).to(x.dtype)


def mlp_without_tail(x: Tensor, up: Tensor, bias: Tensor, down: Tensor) -> Tensor:
    units = whole_tiles(len(up), 64)
    return mlp(x, up[:units], bias[:units], down[:, :units])


MLP = Operation(
    inputs=mlp_inputs,
    exact=mlp,
    right={
        "library": lambda x, up, bias, down: F.linear(F.gelu(F.linear(x, up, bias)), down),
        "one rounding": fused(mlp),
        "by hidden tiles": tiled_mlp,
        "eager chain": mlp,
    },
    wrong={
        "bias after the activation": lambda x, up, bias, down: (F.gelu(x @ up.T) + bias) @ down.T,
        "ReLU for GELU": partial(mlp, activation=F.relu),  # 12%
        "tanh form": partial(mlp, activation=partial(F.gelu, approximate="tanh")),  # 0.02%
        "hidden tail dropped": mlp_without_tail,  # 32 of 2,080 units: about 10%
        "TF32": in_tf32(mlp),
    },
    only={"tanh form": (F32,), "TF32": (F32,)},
)


def cosine(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1) / (a.norm(dim=-1) * b.norm(dim=-1))


def cosine_by_lanes(a: Tensor, b: Tensor) -> Tensor:
    ab, aa, bb = (y.unflatten(1, (-1, 8)).sum(1).sum(1) for y in (a * b, a * a, b * b))
    return ab * (aa * bb).rsqrt()


COSINE_SIMILARITY = Operation(
    inputs=normal([(8192, 520)] * 2, [(64, 72)] * 2),
    exact=cosine,
    right={
        "library": F.cosine_similarity,
        "by lanes": fused(cosine_by_lanes),
        "normalised first": lambda a, b: torch.einsum("nd,nd->n", F.normalize(a), F.normalize(b)),
        "eager chain": cosine,
    },
    wrong={
        "no root": fused(lambda a, b: (a * b).sum(-1) / ((a * a).sum(-1) * (b * b).sum(-1))),
        "one norm twice": fused(  # 4%, to 15% in some rows
            lambda a, b: (a * b).sum(-1) / (a * a).sum(-1)
        ),
        "tail dropped": fused(lambda a, b: cosine(a[:, :-8], b[:, :-8])),  # 12%
        "means subtracted": fused(  # 4%, to 40% in some rows
            lambda a, b: cosine(a - a.mean(-1, True), b - b.mean(-1, True))
        ),
        "bf16": in_bf16(fused(cosine)),
    },
    only={"bf16": (F32,)},
)


def bins(x: Tensor) -> tuple[Tensor, Tensor]:
    """An output of zeros, and for each row of `x` a scattered bin. A bin gets about 32 rows."""
    out = x.new_zeros(len(x) // 32, x.shape[1])
    return out, (torch.arange(len(x), device=x.device) * 2654435761 >> 8) % len(out)


def scatter_add(x: Tensor) -> Tensor:
    out, index = bins(x)
    return out.index_add_(0, index, x)


def scatter_backwards(x: Tensor) -> Tensor:
    out, index = bins(x)
    return out.scatter_add_(0, index.flip(0)[:, None].expand_as(x), x.flip(0))


def scatter_by_product(x: Tensor) -> Tensor:
    out, index = bins(x)
    return (torch.arange(len(out), device=x.device)[:, None] == index).to(x.dtype) @ x


def last_rows(x: Tensor) -> Tensor:
    """The last row that goes to each bin."""
    out, index = bins(x)
    rows = torch.arange(len(x), device=x.device)
    return x[index.new_zeros(len(out)).scatter_reduce_(0, index, rows, "amax")]


SCATTER_ADD = Operation(
    inputs=normal([(16400, 128)], [(528, 16)]),
    exact=scatter_add,
    right={
        "library": scatter_add,
        "one rounding": fused(scatter_add),
        "backwards in the working type": scatter_backwards,
        "one-hot product": scatter_by_product,
    },
    wrong={
        "store for add": last_rows,
        "one update lost in each bin": fused(lambda x: scatter_add(x) - last_rows(x)),  # 18%
        "tail dropped": fused(  # 18% of 16 bins
            lambda x: scatter_add(unwritten(torch.clone, slice(whole_tiles(len(x), 256), None))(x))
        ),
        "mean for sum": fused(lambda x: scatter_add(x) / scatter_add(torch.ones_like(x))),
        "bf16": in_bf16(fused(scatter_add)),
    },
    only={"bf16": (F32,)},
)


def upsample(x: Tensor, align_corners: bool = False) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=align_corners)


def upsample_by_axes(x: Tensor, mode: str = "replicate", near: float = 0.75) -> Tensor:
    x = F.pad(wide(x), (1,) * 4, mode).to(x.dtype)
    for _ in range(2):
        halves = [near * x[..., 1:-1] + (1 - near) * far for far in (x[..., :-2], x[..., 2:])]
        x = torch.stack(halves, -1).flatten(-2).mT
    return x.contiguous()


def upsample_by_lerp(x: Tensor, shift: float = -0.25) -> Tensor:
    """Output pixel i lies at i / 2 + `shift` in the input."""
    for axis in (-2, -1):
        size = x.shape[axis]
        place = (torch.arange(2 * size, device=x.device) / 2 + shift).clamp(0, size - 1)
        low, high = (x.index_select(axis, i.long()) for i in (place.floor(), place.ceil()))
        x = low.lerp(high, place.frac().to(x.dtype).view(-1, *[1] * (-1 - axis)))
    return x


BILINEAR_UPSAMPLING = Operation(
    inputs=normal([(4, 32, 100, 90)], [(2, 3, 10, 9)]),
    exact=upsample,
    right={
        "library": upsample,
        "axis by axis": fused(upsample_by_axes),
        "axis by axis in the working type": upsample_by_axes,
        "gather and lerp": upsample_by_lerp,
    },
    wrong={
        "corners aligned": partial(upsample, align_corners=True),
        "no half-pixel offset": fused(partial(upsample_by_lerp, shift=0)),
        "weights swapped": fused(partial(upsample_by_axes, near=0.25)),
        "zeros beyond the edge": fused(partial(upsample_by_axes, mode="constant")),  # 25% there
    },
    only={},
)


def recurrence_inputs(dtype: torch.dtype, device: str, small: bool) -> tuple[Tensor, ...]:
    """Gates of about 0.85 and normal values, with time on the first axis."""
    gates, x = normal([(200, 8, 1024)] * 2, [(72, 2, 16)] * 2)(dtype, device, small)
    return (gates + 2).sigmoid(), x


def recurrence(gates: Tensor, x: Tensor) -> Tensor:
    """h[t] = gates[t] * h[t - 1] + x[t], from a state of zero."""
    states = [x[0]]
    for gate, value in zip(gates[1:], x[1:]):
        states.append(gate * states[-1] + value)
    return torch.stack(states)


def doubling_recurrence(gates: Tensor, x: Tensor, reach: int = 0) -> Tensor:
    for step in (1 << i for i in range(((reach or len(x)) - 1).bit_length())):
        x = torch.cat([x[:step], x[step:] + gates[step:] * x[:-step]])
        gates = torch.cat([gates[:step], gates[step:] * gates[:-step]])
    return x


def chunked_recurrence(gates: Tensor, x: Tensor, carry: Version = lambda g: g.cumprod(0)) -> Tensor:
    """`carry` turns a chunk's gates into the weights of the state that the chunk starts from."""
    chunks = [torch.zeros_like(x[:1])]
    for g, values in zip(gates.split(32), x.split(32)):
        chunks.append(doubling_recurrence(g, values) + carry(g) * chunks[-1][-1])
    return torch.cat(chunks[1:])


LINEAR_RECURRENCE = Operation(
    inputs=recurrence_inputs,
    exact=recurrence,
    right={
        "state in f32": fused(recurrence),
        "by doubling": fused(doubling_recurrence),
        "by chunks": fused(chunked_recurrence),
        "eager loop": recurrence,
    },
    wrong={
        "no carry": fused(partial(chunked_recurrence, carry=torch.zeros_like)),
        "carry not decayed": fused(partial(chunked_recurrence, carry=torch.ones_like)),
        "gate off by one": fused(lambda gates, x: recurrence(gates.roll(1, 0), x)),
        "scan stops at 32 steps": fused(partial(doubling_recurrence, reach=32)),  # 0.6%, to 20%
        "bf16": in_bf16(fused(recurrence)),
    },
    only={"scan stops at 32 steps": (F32, F16), "bf16": (F32,)},
)

OPERATIONS: dict[str, Operation] = {
    "group norm": GROUP_NORM,
    "SwiGLU": SWIGLU,
    "rotary embedding": ROTARY,
    "log-softmax": LOG_SOFTMAX,
    "depthwise convolution": DEPTHWISE_CONVOLUTION,
    "AdamW step": ADAMW,
    "layer norm gradient": LAYER_NORM_GRADIENT,
    "two-layer MLP": MLP,
    "cosine similarity": COSINE_SIMILARITY,
    "scatter-add": SCATTER_ADD,
    "bilinear upsampling": BILINEAR_UPSAMPLING,
    "linear recurrence": LINEAR_RECURRENCE,
}
