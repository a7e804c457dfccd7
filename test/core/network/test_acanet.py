import pytest
import torch

from acanet_core import AcanetError
from acanet_core.geometry.view import ViewConvention
from acanet_core.network.acanet import ACANet
from acanet_core.network.spec import Architecture, ModelSpec


@pytest.mark.parametrize(
    ("backbone", "patch_px", "decoder_width", "logits_px"),
    [
        ("resnet18", 8, 0, 8),
        ("resnet50", 8, 0, 8),
        ("resnet101", 8, 0, 8),
        ("vit_small_patch14_dinov2", 14, 96, 4),
    ],
)
def test_every_backbone_gives_logits_and_symmetric_attention(
    backbone, patch_px, decoder_width, logits_px
):
    spec = ModelSpec(
        Architecture(backbone, decoder_width=decoder_width), view=ViewConvention(patch_px)
    )
    image = 255 * torch.rand(2, 3, 3 * patch_px, 4 * patch_px)
    logits, affinity = ACANet(spec)(image, torch.zeros(2, 4, 3, 4))
    assert logits.shape == (2, 80, 3 * logits_px, 4 * logits_px)
    assert (logits.diff(dim=1) < 0).all() == bool(decoder_width)  # The paper's start at random.
    assert affinity.shape == (2, 12, 12)
    torch.testing.assert_close(affinity, affinity.mT)


def test_another_backbone_is_refused():
    with pytest.raises(AcanetError, match="'vgg16' is not one of"):
        ACANet(ModelSpec(Architecture("vgg16")))
