"""A step of a timm model, under a change of configuration.

Arguments: the model, the change, and a file. With the file, hooks save the result of each innermost
module there, in the order of the run, as the truth for `diff`.
"""

import sys

import timm
import torch

name, change, *truth = sys.argv[1:]
torch.manual_seed(0)
torch.backends.cudnn.allow_tf32 = change == "tf32"
torch.backends.cuda.matmul.allow_tf32 = change == "tf32_matmul"
torch.backends.cudnn.deterministic = True
model = timm.create_model(name, **({"zero_init_last": False} if "resnet" in name else {})).cuda().eval()
images = torch.randn(4, 3, 224, 224).cuda()
norms = [module for module in model.modules() if hasattr(module, "eps")]
if change == "eps":
    norms[7].eps *= 100
if change == "tanh":
    model.blocks[5].mlp.act = torch.nn.GELU(approximate="tanh")
if change == "autocast":
    part = model.layer3 if hasattr(model, "layer3") else model.blocks[3].mlp
    plain = part.forward
    part.forward = lambda x: torch.autocast("cuda", torch.bfloat16)(plain)(x).float()
if change == "warmed":
    torch.backends.cudnn.benchmark = True
    norms[7].eps *= 100
    with torch.no_grad():
        model(torch.zeros_like(images))
    torch.backends.cudnn.benchmark = False
results = []
if truth:
    for label, module in model.named_modules():
        if not any(module.children()):
            module.register_forward_hook(
                lambda _, given, out, label=label: results.append((label, out.detach().float().cpu()))
            )
with torch.no_grad():
    print(model(images).double().sum().item())
if truth:
    torch.save(results, truth[0])
