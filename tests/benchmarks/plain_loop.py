"""The baseline: MATLAB's CGAN as most people would write it in PyTorch, using nothing of ours.

Eager float32, default layouts and Adam, a full `backward` for each loss, and `.item()` on both.
"""

import torch
import torch.nn.functional as F
from torch import nn


class Generator(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(100, 16 * 1024)
        self.label = nn.Sequential(nn.Embedding(5, 50), nn.Linear(50, 16))
        layers = [nn.ConvTranspose2d(1025, 256, 5)]
        for inputs, outputs in [(256, 128), (128, 64), (64, 3)]:
            layers += [nn.BatchNorm2d(inputs), nn.ReLU()]
            layers += [nn.ConvTranspose2d(inputs, outputs, 5, 2, 2, output_padding=1)]
        self.body = nn.Sequential(*layers, nn.Tanh())

    def forward(self, z, labels):
        return self.body(torch.cat([self.project(z), self.label(labels)], 1).view(-1, 1025, 4, 4))


class Discriminator(nn.Module):
    def __init__(self):
        super().__init__()
        self.label = nn.Sequential(nn.Embedding(5, 50), nn.Linear(50, 64 * 64))
        layers = [nn.Conv2d(4, 64, 5, 2, 2), nn.LeakyReLU(0.2)]
        for width in (64, 128, 256):
            layers += [nn.Conv2d(width, 2 * width, 5, 2, 2), nn.BatchNorm2d(2 * width)]
            layers += [nn.LeakyReLU(0.2)]
        self.body = nn.Sequential(*layers, nn.Conv2d(512, 1, 4))

    def forward(self, images, labels):
        plane = self.label(labels).view(-1, 1, 64, 64)
        return self.body(torch.cat([F.dropout(images, 0.75), plane], 1)).flatten()


def plain_step(device):
    """A function that trains on one batch of images in -1..1."""
    g, d = Generator().to(device), Discriminator().to(device)
    adam_g, adam_d = (torch.optim.Adam(n.parameters(), 2e-4, (0.5, 0.999)) for n in (g, d))
    loss = nn.BCEWithLogitsLoss()

    def step(real, labels):
        real, labels, ones = (
            real.to(device),
            labels.to(device),
            torch.ones(len(real), device=device),
        )
        fakes = g(torch.randn(len(real), 100, device=device), labels)
        kept = (torch.randperm(len(real), device=device) >= len(real) // 2).float()
        adam_d.zero_grad()
        loss_d = loss(d(real, labels), kept) + loss(d(fakes.detach(), labels), 1 - ones)
        loss_d.backward()
        adam_d.step()
        adam_g.zero_grad()
        loss_g = loss(d(fakes, labels), ones)
        loss_g.backward()
        adam_g.step()
        return loss_g.item(), loss_d.item()

    return step
