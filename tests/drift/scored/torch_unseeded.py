# expect: changed-input on the host
# remedy: manual_seed
import torch

print("mean", torch.nn.functional.dropout(torch.arange(4096.0, device="cuda"), 0.5).mean().item())
