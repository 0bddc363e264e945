# expect: atomic-order in upsample_bilinear2d_backward
# environment: PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
import torch

torch.manual_seed(0)
image = torch.randn(4, 8, 32, 32, device="cuda", requires_grad=True)
torch.nn.functional.interpolate(image, scale_factor=7, mode="bilinear").sin().sum().backward()
print("gradient", image.grad.double().square().sum().item())
