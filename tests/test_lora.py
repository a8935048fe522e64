import pytest
import torch
from diffusers import StableDiffusionPipeline
from safetensors.torch import save_file
from studies import POCKET

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.lora.examples import Example, suitable_moves
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.lora.save import save_adapter
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.lora.train import train
from azulejo.diffusion.models import load_backbone
from azulejo.files.png import write_png

TRAINING = Training(
    steps=3,
    tiles_per_step=2,
    learning_rate=0.05,
    rank=4,
    alpha=1,
    layers=["self_attention", "convolutions"],
    keep_layout_from=500,
    palette_weight=1,
)
TEXT_LAYER = "lora_te_text_model_encoder_layers_0_self_attn_q_proj"


@pytest.fixture
def examples(tmp_path, painted):
    pictures = [painted(side=32), painted("sign", "none", 32, aspect=1.5)]
    return [
        Example(write_png(tmp_path / f"{at}.png", one), "tile", str(at), "floral", "none", one.shape[1::-1])
        for at, one in enumerate(pictures)
    ]


def predict(unet):
    source = torch.Generator().manual_seed(0)
    with torch.no_grad():
        return unet(torch.randn(1, 6, 8, 8, generator=source), 500, torch.randn(1, 4, 48, generator=source)).sample


def kohya(name, down, up, alpha):
    return {
        f"{name}.lora_down.weight": torch.ones(down),
        f"{name}.lora_up.weight": torch.ones(up),
        f"{name}.alpha": torch.tensor(alpha),
    }


@pytest.mark.parametrize("name", ["adapter.safetensors", "adapter.kohya.safetensors"])
def test_both_files_load_at_the_trained_strength(backbone, examples, tmp_path, name):
    before = predict(backbone.unet)
    save_adapter(train(backbone, examples, TRAINING, Checkpoint(tmp_path / "state", "", 1e9))[0], tmp_path, {})
    trained = predict(backbone.unet)
    stock, ours = StableDiffusionPipeline.from_pretrained(POCKET, dtype=torch.float32), load_backbone(POCKET)
    stock.load_lora_weights(tmp_path, weight_name=name)
    merge_adapter(ours, tmp_path / name)
    assert (trained - before).abs().max() > 0.01
    assert torch.allclose(predict(stock.unet), trained, atol=1e-4) and torch.allclose(
        predict(ours.unet), trained, atol=1e-4
    )


def test_a_kohya_file_reaches_the_text_encoder_and_convolutions_with_its_alpha(backbone, tmp_path):
    layers = backbone.text_encoder.encoder.layers[0].self_attn.q_proj, backbone.unet.down_blocks[0].resnets[0].conv1
    before = [layer.weight.clone() for layer in layers]
    weights = kohya(TEXT_LAYER, (4, 48), (48, 4), 2.0) | kohya(
        "lora_unet_down_blocks_0_resnets_0_conv1", (2, 32, 3, 3), (32, 2, 1, 1), 0.5
    )
    save_file(weights, tmp_path / "outside.safetensors")
    merge_adapter(backbone, tmp_path / "outside.safetensors", scale=0.5)
    assert torch.allclose(layers[0].weight, before[0] + 1) and torch.allclose(layers[1].weight, before[1] + 0.25)


def test_a_checkpoint_of_other_data_is_not_resumed(examples, tmp_path):
    def losses(key, tiles):
        return train(load_backbone(POCKET), tiles, TRAINING, Checkpoint(tmp_path / "state", key, 0))[1]

    first = losses("one", examples)
    assert losses("one", examples[:1]) == first != losses("two", examples[:1])


def test_running_out_of_memory_splits_the_batch_and_keeps_the_loss(backbone, examples, tmp_path):
    def refuse_pairs(_, given):
        if len(given[0]) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")

    never = Checkpoint(tmp_path / "state", "", 1e9)
    backbone.unet.register_forward_pre_hook(refuse_pairs)
    assert train(backbone, examples, TRAINING, never)[1] == pytest.approx(
        train(load_backbone(POCKET), examples, TRAINING, never)[1], rel=1e-3
    )


@pytest.mark.parametrize(
    ("motif", "group", "moves"),
    [
        ("street sign", "d2", {"identity"}),
        ("unknown", "none", {"identity"}),
        ("figure", "none", {"identity", "flip_h"}),
        ("floral", "diag", {"identity", "diag", "antidiag", "rot180"}),
    ],
)
def test_augmentation_suits_the_tile(motif, group, moves):
    assert set(suitable_moves(Example(None, "", "", motif, group, (64, 64)), TRAINING)) == moves
