"""Mini-batches without a DataLoader: the decoded data already sits on the device."""

import numpy as np
import torch
from torch import Tensor

from cogan_lib.data.dataset import Dataset, encode
from cogan_lib.training.devices import fits


class Batches:
    """`batches[i]` is a run's i-th batch. The order follows from the seed, so resuming finds it."""

    def __init__(
        self,
        data: Dataset,
        batch_size: int,
        *,
        drop_last: bool = True,
        mirror: bool = False,
        seed: int = 0,
        device: torch.device | str = "cpu",
    ) -> None:
        self.device, self.mirror, self.seed = torch.device(device), mirror, seed
        home = self.device if fits(data.data.nbytes, self.device) else torch.device("cpu")
        self.data, self.labels = data.data.to(home), data.labels.to(home)
        self.size = min(batch_size, len(data))
        full, left = divmod(len(data), self.size)
        self.per_epoch = full + (not drop_last and left > 1)  # one sample has no batch statistics
        self._epoch, self._order = -1, torch.zeros(0)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        epoch, place = divmod(index, self.per_epoch)
        if epoch != self._epoch:
            order = np.random.default_rng([self.seed, 2, epoch]).permutation(len(self.data))
            self._epoch, self._order = epoch, torch.from_numpy(order).to(self.data.device)
        rows = self._order[place * self.size : (place + 1) * self.size]
        real = encode(self.data.index_select(0, rows).to(self.device))
        if self.mirror and real.ndim == 4:
            heads = torch.rand(len(real), 1, 1, 1, device=self.device) < 0.5
            real = torch.where(heads, real.flip(3), real)
        return real, self.labels[rows].to(self.device)
