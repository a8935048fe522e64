"""Adapters that other programs wrote, against what those programs make of them."""

import json

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import save_file
from studies import POCKET

from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import load_backbone
from azulejo.errors import InputError

ATTENTION = "mid_block.attentions.0.transformer_blocks.0.attn2"
TEXT = "text_model.encoder.layers.0.self_attn"


def pair(down, up, inputs=48, outputs=48):
    return {down: torch.ones(2, inputs), up: torch.ones(outputs, 2) / 2}


def kohya(name="lora_te_text_model_encoder_layers_0_self_attn_q_proj", **shape):
    return pair(f"{name}.lora_down.weight", f"{name}.lora_up.weight", **shape)


def changes(backbone):
    fresh = load_backbone(POCKET)
    return {
        name: own
        for part in ("unet", "text_encoder")
        for name, weight in getattr(backbone, part).named_parameters()
        if (own := weight - getattr(fresh, part).get_parameter(name)).any()
    }


@pytest.mark.parametrize(
    ("name", "layer"),
    [
        (f"{ATTENTION}.processor.to_v_lora.%s.weight", f"{ATTENTION}.to_v"),
        (f"unet.{ATTENTION}.processor.to_v_lora.%s.weight", f"{ATTENTION}.to_v"),
        (f"unet.{ATTENTION}.to_v.lora.%s.weight", f"{ATTENTION}.to_v"),
        (f"unet.{ATTENTION}.to_v.lora_%s.weight", f"{ATTENTION}.to_v"),
        (f"text_encoder.{TEXT}.q_proj.lora_linear_layer.%s.weight", "encoder.layers.0.self_attn.q_proj"),
        (f"text_encoder.{TEXT}.to_out_lora.%s.weight", "encoder.layers.0.self_attn.out_proj"),
    ],
)
def test_older_names_reach_their_layer(backbone, tmp_path, name, layer):
    save_file(pair(name % "down", name % "up", outputs=128 if "mid" in name else 48), tmp_path / "a.safetensors")
    merge_adapter(backbone, tmp_path / "a.safetensors")
    ((changed, change),) = changes(backbone).items()
    assert changed == f"{layer}.weight" and torch.allclose(change, torch.ones(()))


def test_kohya_s_names_reach_every_layer(backbone, tmp_path):
    weights, layers = {}, 0
    for prefix, network in (("lora_unet_", backbone.unet), ("lora_te_text_model_", backbone.text_encoder)):
        for name, layer in network.named_modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
                key, shape, layers = prefix + name.replace(".", "_"), layer.weight.shape, layers + 1
                weights[f"{key}.lora_down.weight"] = torch.ones(1, *shape[1:])
                weights[f"{key}.lora_up.weight"] = torch.ones(shape[0], *[1] * (len(shape) - 1))
                weights[f"{key}.alpha"] = torch.tensor(float(layers % 3 + 1))
    save_file(weights, tmp_path / "a.safetensors")
    merge_adapter(backbone, tmp_path / "a.safetensors")
    assert [round(float(change.mean())) for change in changes(backbone).values()] == [
        at % 3 + 1 for at in range(1, layers + 1)
    ]


def test_peft_s_own_files_merge_as_peft_merges_them(backbone, tmp_path):
    settings = {"rank_pattern": {"to_k": 2}, "alpha_pattern": {"attn2.to_q": 3}, "init_lora_weights": False}
    config = LoraConfig(r=4, lora_alpha=1, target_modules=["to_q", "to_k", "conv1"], **settings)
    theirs = get_peft_model(load_backbone(POCKET).unet, config)
    theirs.save_pretrained(tmp_path)
    merge_adapter(backbone, tmp_path / "adapter_model.safetensors")
    merged = theirs.merge_and_unload().state_dict()
    assert changes(backbone)
    assert all(torch.allclose(own, merged[name], atol=1e-6) for name, own in backbone.unet.state_dict().items())
    (tmp_path / "adapter_config.json").unlink()
    with pytest.raises(InputError, match=r"peft's names.*adapter_config\.json"):
        merge_adapter(backbone, tmp_path / "adapter_model.safetensors")


def test_alpha_in_diffusers_metadata_counts(backbone, tmp_path):
    name = f"unet.{ATTENTION}.to_v.lora_%s.weight"
    metadata = {"lora_adapter_metadata": json.dumps({"unet.lora_alpha": 6, "unet.r": 2})}
    save_file(pair(name % "A", name % "B", outputs=128), tmp_path / "a.safetensors", metadata)
    merge_adapter(backbone, tmp_path / "a.safetensors")
    assert torch.allclose(*changes(backbone).values(), torch.tensor(3.0))


@pytest.mark.parametrize(("stated", "layer"), [("2", 2), ("1", 1), ("None", 1)])
def test_clip_skip_gives_that_layer_s_normed_state(backbone, tmp_path, stated, layer):
    weights = kohya(f"lora_unet_{ATTENTION.replace('.', '_')}_to_v", outputs=128)
    save_file(weights, tmp_path / "a.safetensors", {"ss_clip_skip": stated})
    merge_adapter(backbone, tmp_path / "a.safetensors")
    whole, ids = load_backbone(POCKET).text_encoder, backbone.tokenizer("blue scrolls", padding="max_length").input_ids
    theirs = whole.final_layer_norm(whole(torch.tensor([ids]), output_hidden_states=True).hidden_states[-layer])
    assert torch.allclose(backbone.embed(["blue scrolls"]), theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        (kohya() | {"lora_te_x.dora_scale": torch.ones(1)}, "is a DoRA"),
        ({"lora_unet_conv_in.hada_w1_a": torch.ones(1)}, "is a LoHa"),
        (kohya("lora_te2_text_model_encoder_layers_0_mlp_fc1"), "for SDXL"),
        (kohya("lora_unet_up_blocks_3_attentions_0_proj_in"), "up_blocks.3.attentions.0.proj_in, which this backbone"),
        (kohya("lora_unet_input_blocks_3_1_proj_in"), "original checkpoints do.*not read"),
        (kohya("diffusion_model.middle_block.1.proj_in"), "original checkpoints do.*not read"),
        (kohya("lora_unet_input_blocks_4_1_transformer_blocks_1_attn1_to_q"), "for SDXL"),
        (kohya("lora_unet_double_blocks_0_img_attn_proj"), "such as Flux"),
        (kohya(inputs=768, outputs=768), "do not fit"),
        (kohya() | {"emb_params": torch.ones(1)}, "1 keys would go unused"),
        (dict(list(kohya().items())[:1]), "1 keys would go unused"),
        ({key: own * torch.nan for key, own in kohya().items()}, "not finite"),
    ],
)
def test_an_unusable_adapter_is_refused_for_its_true_cause(backbone, tmp_path, weights, words):
    save_file(weights, tmp_path / "a.safetensors")
    with pytest.raises(InputError, match=words):
        merge_adapter(backbone, tmp_path / "a.safetensors")
    assert not changes(backbone)


def test_an_adapter_of_another_backbone_is_refused_by_the_dry_run(least):
    save_file(kohya(inputs=768, outputs=768), least.path / "sd15.safetensors")
    least.configure(loras={"azulejo": {"file": "sd15.safetensors"}})
    output = least.snakemake("-n", check=False)
    assert "loras.azulejo.file" in output and "do not fit" in output and "Traceback" not in output
