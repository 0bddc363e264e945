"""Programs that make a NaN, and healthy ones that look as if they might. The argument names one.

A comment that says "maker" and a case's name marks the line that `find-nan` should give.
"""

import math
import sys

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def network(function):
    layers = {"first": nn.Linear(64, 256), "odd": Apply(function), "last": nn.Linear(256, 8)}
    model = nn.Sequential()
    for name, layer in layers.items():
        model.add_module(name, layer)
    return model.cuda()


def train(model, steps=3, optimizer=None, batch=lambda step: torch.randn(32, 64)):
    optimizer = optimizer or torch.optim.AdamW(model.parameters())
    for step in range(steps):
        loss = model(batch(step).cuda()).float().square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()  # maker optimizer
        print(loss.item())


def forward():
    model = network(lambda x: torch.log(x + 20))  # maker forward
    train(model, batch=lambda step: torch.randn(32, 64) * (30 if step == 2 else 1))


def backward():
    train(network(lambda x: F.relu(x).square().sum(0, keepdim=True).mul(x.gt(0)).sqrt()))  # maker backward


def optimizer():
    model = network(F.gelu).half()
    train(
        model, optimizer=torch.optim.Adam(model.parameters()), batch=lambda step: torch.randn(32, 64).half()
    )


def overflow():
    class Scores(nn.Module):
        def forward(self, x):
            scores = x @ x.T  # maker overflow
            mask = torch.full_like(scores, -math.inf).triu(1)
            return (scores + mask).softmax(-1) @ x

    model = nn.Sequential(nn.Linear(64, 256), Scores(), nn.LayerNorm(256)).cuda().half()
    with torch.no_grad():
        for scale in (1, 5, 40):
            print(model(torch.randn(48, 64).cuda().half() * scale).sum().item())


def triton_softmax():
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def naive_softmax(source, target, width: tl.constexpr):
        places = tl.program_id(0) * width + tl.arange(0, width)
        powers = tl.exp(tl.load(source + places))
        tl.store(target + places, powers / tl.sum(powers, 0))

    def softmax(x):
        y = torch.empty_like(x)
        naive_softmax[(len(x),)](x, y, 256)  # maker triton_softmax
        return y

    model = network(softmax)
    with torch.no_grad():
        for scale in (1, 80):
            print(model(torch.randn(32, 64).cuda() * scale).mean().item())


def graph():
    model = network(lambda x: torch.acos(x / 50))  # maker graph
    x = torch.randn(32, 64).cuda()
    captured = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(x)
        with torch.cuda.graph(captured):
            y = model(x).sum()
    for scale in (1, 2, 60, 1):
        x.copy_(torch.randn(32, 64) * scale)
        captured.replay()
        print(y.item())


def compiled():
    model = network(lambda x: torch.rsqrt(x + 20))
    train(torch.compile(model), batch=lambda step: torch.randn(32, 64) * (30 if step == 1 else 1))


def from_host():
    def batch(step):
        rows = torch.randn(32, 64)
        rows[5, 7] = math.nan if step == 1 else 0
        return rows

    train(network(F.relu), batch=batch)


def masked_row():
    def attend(x):
        is_padding = (torch.arange(len(x), device="cuda") == 9)[:, None]
        return x.masked_fill(is_padding, -math.inf).softmax(-1)  # maker masked_row

    train(network(attend))


def tokens():
    model = network(lambda x: x / x.relu().sum(0))  # maker tokens
    with torch.no_grad():
        print(model(torch.randn(1, 64).cuda()).argmax().item())


def checkpointed():
    from torch.utils.checkpoint import checkpoint

    model = network(lambda x: (x - x.detach()).pow(2).sum(-1, keepdim=True).sqrt() + x)  # maker checkpointed
    outer = nn.Sequential(Apply(lambda x: checkpoint(model, x, use_reentrant=False)))
    outer[0].inner = model
    train(outer)


def empty_mean():
    errors = network(F.relu)(torch.randn(32, 64).cuda()).square()
    print(errors[errors > 100].mean().item())  # maker empty_mean


def warned():
    rows = torch.randn(32, 64)
    rows[3, 3] = math.nan
    rows = rows.cuda()
    print(rows.isnan().any().item(), rows.cpu().shape)
    print(network(F.relu)(rows).sum().item())


def equal_pair():
    a, b = torch.randn(2, 1000).cuda()
    b[17] = a[17]
    print(torch.compile(lambda a, b: 1 / (a - b))(a, b).cpu().abs().max())


def resumed():
    import copy

    model = copy.deepcopy(nn.Sequential(nn.Linear(512, 512), nn.Linear(512, 512)).cuda())
    with torch.no_grad():
        model[1].weight.sqrt_()  # maker resumed
    train(model, batch=lambda step: torch.randn(8, 512))


def log_of_zero():
    print(torch.randn(1000).cuda().relu().log().cpu()[:3])  # maker log_of_zero


def empty_class():
    counts = torch.bincount(torch.tensor([0, 1, 1, 3]).cuda())
    print((torch.randn(4).cuda() / counts).cpu())  # maker empty_class


def zero_temperature():
    print((torch.randn(1000).cuda() / 0.0).cpu()[:3])  # maker zero_temperature


def with_one(value):
    x = torch.rand(1000) / 2 + 0.2
    x[7] = value
    return x.cuda()


def certain_logit():
    print(with_one(1).logit().cpu()[7])  # maker certain_logit


def least_quantile():
    print(torch.special.ndtri(with_one(0)).cpu()[7])  # maker least_quantile


def healthy_threshold():
    for kind in (torch.float16, torch.bfloat16):
        print(F.threshold(with_one(0).to(kind), 0.5, -math.inf).cpu()[:3])


def compiled_decay():
    def decay(x):
        return x + torch.exp(torch.arange(len(x), device=x.device) * 0.1)

    print(torch.compile(decay)(torch.randn(1000).cuda()).cpu()[-3:])


def healthy_compiled_masks():
    def top_k(x):
        return (x / x.std()).masked_fill(x < x.topk(5).values[:, -1:], -math.inf)

    def causal(x):
        return (x + torch.full_like(x, -math.inf).triu(1)).log_softmax(-1)

    for kind in (torch.float32, torch.bfloat16):
        for function in (top_k, causal):
            print(torch.compile(function)(torch.randn(64, 64).cuda().to(kind)).cpu()[0, :2])


def healthy_filter():
    y = torch.randn(1000).cuda().log()
    print(y[~y.isnan()].mean().item())


def healthy_attention():
    layer = nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
    model = nn.TransformerEncoder(layer, 2).cuda()
    mask = nn.Transformer.generate_square_subsequent_mask(24, device="cuda")
    wrapped = Apply(lambda x: model(x, mask=mask))
    wrapped.model = model
    train(wrapped, batch=lambda step: torch.randn(8, 24, 64))
    print(model(torch.randn(1, 24, 64).cuda())[0, :, :24].add(mask).log_softmax(-1).cpu()[0, :2])


def healthy_scaler():
    model = network(F.silu)
    optimizer = torch.optim.AdamW(model.parameters())
    scaler = torch.amp.GradScaler(init_scale=2.0**30, backoff_factor=2.0**-4)
    for _ in range(6):
        with torch.autocast("cuda", torch.float16):
            loss = model(torch.randn(32, 64).cuda()).square().mean()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        print(loss.item(), scaler.get_scale())


def healthy_guarded():
    torch.use_deterministic_algorithms(True, warn_only=True)
    train(
        network(lambda x: x + torch.nan_to_num(x.detach().log()).clamp(-5, 5) * torch.empty_like(x).fill_(1))
    )


def healthy_resnet():
    import timm

    train(timm.create_model("resnet18").cuda(), batch=lambda step: torch.randn(8, 3, 64, 64))


def healthy_vit():
    import timm

    model = timm.create_model("vit_tiny_patch16_224", img_size=64).cuda().bfloat16()
    train(model, batch=lambda step: torch.randn(8, 3, 64, 64).bfloat16())


def healthy_generation():
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=2, n_embd=128, n_head=4)).cuda().half().eval()
    prompt = torch.randint(1000, (2, 9)).cuda()
    mask = torch.ones_like(prompt)
    mask[0, :3] = 0
    print(
        model.generate(
            prompt, attention_mask=mask, do_sample=True, top_k=20, top_p=0.9, max_new_tokens=6
        ).tolist()
    )


def healthy_lstm():
    model = nn.LSTM(64, 32, 2, batch_first=True).cuda()
    wrapped = Apply(lambda x: model(x)[0])
    wrapped.model = model
    train(wrapped, batch=lambda step: torch.randn(4, 12, 64))


globals()[sys.argv[1]]()
