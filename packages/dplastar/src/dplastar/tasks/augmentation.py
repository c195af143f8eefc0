"""Small random changes of images that keep what they show."""

import torch
from torch import Tensor, nn

_STRETCH, _SHIFT = 0.12, 0.12
"""The most that each entry of an affine map differs from the identity's. The image is 2 wide."""


def distorted(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each image of `inputs["images"]` turned, scaled, sheared and moved a little."""
    images = inputs["images"]
    flat = images.flatten(0, -4)
    maps = torch.eye(2, 3) + (2 * torch.rand(len(flat), 2, 3) - 1) * torch.tensor(
        [_STRETCH, _STRETCH, _SHIFT]
    )
    grid = nn.functional.affine_grid(maps, list(flat.shape), align_corners=False)
    moved = nn.functional.grid_sample(flat, grid, padding_mode="border", align_corners=False)
    return {"images": moved.view(images.shape)}
