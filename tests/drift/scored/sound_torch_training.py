# expect: pass
import torch

torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
layers = [
    torch.nn.Conv2d(3, 8, 3),
    torch.nn.BatchNorm2d(8),
    torch.nn.ReLU(),
    torch.nn.Dropout(),
    torch.nn.Flatten(),
]
model = torch.nn.Sequential(*layers, torch.nn.Linear(8 * 14 * 14, 10)).cuda()
for _ in range(3):
    loss = torch.nn.functional.cross_entropy(
        model(torch.randn(32, 3, 16, 16).cuda()), torch.randint(10, (32,)).cuda()
    )
    loss.backward()
    with torch.no_grad():
        for weight in model.parameters():
            weight -= 0.01 * weight.grad
    print("loss", loss.item())
