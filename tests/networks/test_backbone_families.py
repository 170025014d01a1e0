"""Tiny random models of each family, against their own outputs and their own preprocessors."""

import json

import numpy as np
import pytest
import torch

from aeroexp.errors import UserError
from aeroexp.seeding import seeded
from aeroexp.tasks.classification.images import Images
from aeroexp.tasks.classification.networks.pretrained import Pretrained
from aeroexp.tasks.classification.networks.pretrained.backbone import Backbone
from aeroexp.tasks.classification.networks.pretrained.encoder import FAMILIES

transformers = pytest.importorskip("transformers")

LAYERS = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
VIT = LAYERS | {"intermediate_size": 16, "image_size": 64, "patch_size": 16}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1]}
SWIN = {"embed_dim": 8, "depths": [2, 2], "num_heads": [1, 2], "window_size": 8, "image_size": 64}
# The config, and the number of tokens before the patches.
TOKENS = {
    "beit": (VIT | {"use_relative_position_bias": True}, 1),
    "clip_vision_model": (VIT, 1),
    "data2vec-vision": (VIT, 1),
    "deit": (VIT, 2),
    "dinov2": (VIT, 1),
    "dinov2_with_registers": (VIT | {"num_register_tokens": 4}, 5),
    "dinov3_vit": (VIT | {"num_register_tokens": 3}, 4),
    "ijepa": (VIT, 0),
    "siglip_vision_model": (VIT, 0),
    "vit": (VIT, 1),
    "vit_mae": (VIT, 1),
    "vit_msn": (VIT, 1),
}
OTHERS = {
    "bit": STAGES | {"embedding_size": 8, "num_groups": 2},
    "convnext": STAGES | {"num_stages": 2},
    "convnextv2": STAGES | {"num_stages": 2},
    "dinov3_convnext": STAGES,
    "efficientnet": {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128},
    "focalnet": STAGES | {"embed_dim": 8, "image_size": 64},
    "mobilenet_v1": {"depth_multiplier": 0.05},
    "mobilenet_v2": {"depth_multiplier": 0.05},
    "mobilevit": {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7},
    "mobilevitv2": {"width_multiplier": 0.125},
    "poolformer": STAGES | {"num_encoder_blocks": 2},
    "regnet": STAGES | {"embedding_size": 8, "groups_width": 4},
    "resnet": STAGES | {"embedding_size": 8},
    "swin": SWIN,
    "swinv2": SWIN,
}
PICTURES = list(np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8))
PIXELS = torch.tensor(np.array(PICTURES)).permute(0, 3, 1, 2) / 127.5 - 1


def saved(folder, family, kind="AutoModel", preprocessor=None, **config):
    config = config or (TOKENS[family][0] if family in TOKENS else OTHERS[family])
    with seeded(0), torch.no_grad():
        config = transformers.AutoConfig.for_model(family, **config)
        model = getattr(transformers, kind).from_config(config).eval()
        for weight in model.parameters():  # a norm at its initial weights would hide a second one
            weight += 0.2 * torch.randn_like(weight)
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor or {"size": 64}))
    return model.requires_grad_(False)


def embedded(folder, side=64):
    return np.array(list(Backbone(str(folder), None, None).embed(Images.of(PICTURES), side)))


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(np.asarray(theirs)).max())


def test_every_family_is_tested():
    assert {*TOKENS, *OTHERS} == FAMILIES


@pytest.mark.parametrize("family", TOKENS)
def test_a_transformer_ends_on_its_own_class_token_and_mean_patch(tmp_path, family):
    model, leading = saved(tmp_path, family), TOKENS[family][1]
    model.config.mask_ratio = 0.0
    output = model(PIXELS)
    tokens = output.last_hidden_state
    if family == "clip_vision_model":
        tokens = model.post_layernorm(tokens)
    assert tokens.shape[1] == leading + 16
    parts = [tokens[:, 0]] * (leading > 0) + [tokens[:, leading:].mean(1)]
    own = torch.cat(parts + ([output.pooler_output] if "siglip" in family else []), 1)
    ours = embedded(tmp_path)
    assert_close(ours[:, -own.shape[1] :], own)
    assert np.array_equal(embedded(tmp_path), ours)
    assert embedded(tmp_path, 40).shape == ours.shape


@pytest.mark.parametrize("family", OTHERS)
def test_another_model_gives_its_pooled_output(tmp_path, family):
    output = saved(tmp_path, family)(PIXELS)
    own = output.last_hidden_state.mean((2, 3)) if family == "poolformer" else output.pooler_output
    assert_close(embedded(tmp_path), own.flatten(1))
    assert np.isfinite(embedded(tmp_path, Backbone(str(tmp_path), None, None).side_for(20))).all()


@pytest.mark.parametrize("family", ["clip", "siglip"])
def test_a_whole_checkpoint_gives_its_vision_towers_embedding(tmp_path, family):
    text = LAYERS | {"intermediate_size": 16}
    whole = saved(tmp_path / "whole", family, vision_config=VIT, text_config=text)
    own, ours = whole.vision_model(PIXELS).pooler_output, embedded(tmp_path / "whole")
    assert_close(ours[:, -32:-16] if family == "clip" else ours[:, -16:], own)


@pytest.mark.parametrize("family", ["vit", "beit", "swin", "convnext", "resnet"])
def test_a_classifiers_checkpoint_has_all_that_is_needed(tmp_path, family):
    saved(tmp_path, family, "AutoModelForImageClassification")
    assert np.array_equal(embedded(tmp_path), embedded(tmp_path))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("ViT", {"image_mean": [0.1, 0.2, 0.3], "image_std": [0.4, 0.5, 0.6]}),
        ("ViT", {"do_normalize": False, "image_mean": [0.1, 0.2, 0.3]}),
        ("ViT", {"do_rescale": False}),
        ("CLIP", {}),
        ("MobileViT", {}),
        ("EfficientNet", {"image_std": [0.4, 0.5, 0.6]}),
        ("EfficientNet", {"rescale_offset": True, "rescale_factor": 1 / 127.5}),
    ],
)
def test_pixels_are_those_of_the_models_preprocessor(tmp_path, kind, settings):
    named = settings | {"image_processor_type": f"{kind}ImageProcessor"}
    model = saved(tmp_path, "resnet", preprocessor=named)
    processor = getattr(transformers, f"{kind}ImageProcessorPil")(**settings)
    inputs = processor(PICTURES, do_resize=False, do_center_crop=False, return_tensors="pt")
    assert_close(embedded(tmp_path), model(**inputs).pooler_output.flatten(1))


def test_what_is_not_understood_is_refused_before_an_image_is_read(tmp_path):
    saved(tmp_path / "a", "yolos", **LAYERS, intermediate_size=16, image_size=[32, 32])
    saved(tmp_path / "b", "swin")
    for name, cause in ("a", "is a yolos model.*dinov2"), ("b", "size=64 or more"):
        with pytest.raises(UserError, match=cause):
            Pretrained(backbone=str(tmp_path / name), size=32).fit([None, None], ["x", "y"])


def test_missing_weights_are_refused(tmp_path):
    saved(tmp_path, "dinov2")
    transformers.Dinov2Config(**VIT | {"num_hidden_layers": 3}).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="would be random"):
        embedded(tmp_path)


@pytest.mark.parametrize(
    ("family", "preprocessor", "kept"),
    [("dinov2", None, True), ("deit", None, False), ("resnet", {"do_normalize": False}, False)],
)
def test_a_model_of_version_1_answers_as_it_did_or_not_at_all(
    tmp_path, bars, family, preprocessor, kept
):
    saved(tmp_path, family, preprocessor=preprocessor)
    method = Pretrained(backbone=str(tmp_path), size=32).fit(*bars(8))
    answers = method.predict_proba(PICTURES)
    del method.embedding_version_, method._loaded
    if kept:
        assert np.array_equal(method.predict_proba(PICTURES), answers)
    else:
        with pytest.raises(UserError, match="Run its training again"):
            method.predict(PICTURES)
