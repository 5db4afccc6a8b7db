"""Networks of a user's own."""

from torch import nn


class Regularised(nn.Module):
    """With buffers, dropout and a frozen layer."""

    def __init__(self, input_shape, actions, width=16):
        super().__init__()
        self.frozen = (
            nn.LazyLinear(width) if len(input_shape) > 1 else nn.Linear(*input_shape, width)
        )
        self.rest = nn.Sequential(
            nn.BatchNorm1d(width), nn.GELU(), nn.Dropout(0.1), nn.Linear(width, actions)
        )
        if len(input_shape) == 1:
            self.frozen.requires_grad_(False)

    def forward(self, inputs):
        return self.rest(self.frozen(inputs.flatten(1)))


class OneValue(nn.Linear):
    def __init__(self, input_shape, actions):
        super().__init__(*input_shape, 1)


class Tutorial(nn.Module):
    """It flattens with `view`, which needs torch's usual layout."""

    def __init__(self, input_shape, actions):
        super().__init__()
        self.flat, self.deep = nn.Conv2d(input_shape[0], 4, 3), nn.Conv3d(1, 2, 3)
        self.last = nn.LazyLinear(actions)

    def forward(self, inputs):
        x = self.deep(self.flat(inputs).view(len(inputs), -1).view(-1, 1, 4, 8, 8))
        return self.last(x.view(x.size(0), -1))
