# expect: atomic-order in wgrad|dgrad
import torch

torch.manual_seed(0)
torch.backends.cudnn.allow_tf32 = False
convolution = torch.nn.Conv2d(3, 16, 5).cuda()
convolution(torch.randn(64, 3, 64, 64, device="cuda")).square().mean().backward()
print("gradient", convolution.weight.grad.double().abs().sum().item())
