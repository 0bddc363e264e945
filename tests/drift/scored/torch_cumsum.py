# expect: block-order in DeviceScanKernel
import torch

torch.manual_seed(0)
print("area", torch.rand(1 << 24, device="cuda").cumsum(0).double().sum().item())
