"""Grounding DINO through mmdet."""

from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmengine.config import Config

from mmground.errors import UserError
from mmground.extractors.base import file_setting, hub_setting, model_source
from mmground.extractors.detectors.grounding_dino import GroundingDINO
from mmground.extractors.precision import compute_dtype
from mmground.io.weights import load_foreign_checkpoint
from mmground.registry import EXTRACTORS

if TYPE_CHECKING:
    from torch import Tensor

_SWIN_T_WEIGHTS = "groundingdino_swint_ogc_mmdet-822d7e9d.pth"
# Inference reads none of these, and each published checkpoint has only some.
_UNUSED_WEIGHTS = ("dn_query_generator.", ".pooler.", ".position_ids")


@EXTRACTORS.register_module()
@dataclass(kw_only=True)
class MMDetGroundingDINO(GroundingDINO):
    """Gives the boxes of mmdet's own ``predict``, through quicker layers.

    Attributes:
        config: One of the configs that ship in mmdet, by its path under their folder.
        text_model: Supplies the tokenizer and BERT's shape. BERT's weights are in ``weights``.
        precision: Of the backbone's and encoder's products: auto, float32 or bfloat16.
    """

    weights: str = file_setting(
        "Grounding DINO's weights in mmdet's layout. Swin-T's are at "
        f"https://download.openmmlab.com/mmdetection/v3.0/grounding_dino/{_SWIN_T_WEIGHTS}",
        default=f"pretrained/{_SWIN_T_WEIGHTS}",
    )
    config: str = "grounding_dino/grounding_dino_swin-t_pretrain_obj365_goldg_cap4m.py"
    text_model: str = hub_setting("google-bert/bert-base-uncased")
    precision: str = "float32"

    def mmdet_config(self) -> Config:
        # Reading a config runs it, and this setting may come from someone else's checkpoint.
        folder = Path(str(files("mmdet")), ".mim", "configs")
        shipped = [
            str(path.relative_to(folder).as_posix()) for path in folder.glob("*grounding_dino/*.py")
        ]
        if self.config not in shipped:
            raise UserError(
                f"config is {self.config!r}; choose one of {', '.join(sorted(shipped))}."
            )
        return Config.fromfile(folder / self.config)

    def mmdet_model(self) -> Any:
        """mmdet's own ``GroundingDINO``, with random weights."""
        from mmground.upstream.mmdet_models import build_grounding_dino

        try:
            return build_grounding_dino(self.mmdet_config().model, model_source(self.text_model))
        except OSError as error:
            raise UserError(f"Cannot load the model {self.text_model}: {error}") from error

    def load_weights(self, network: Any) -> None:
        """Load ``weights`` into ``mmdet_model()``. Every weight that inference reads must fit."""
        checkpoint = load_foreign_checkpoint(self.weights)
        given, wanted = (
            {
                key: value
                for key, value in state.items()
                if not any(part in str(key) for part in _UNUSED_WEIGHTS)
            }
            for state in (checkpoint.get("state_dict", checkpoint), network.state_dict())
        )
        misfits = [
            key for key in wanted if getattr(given.get(key), "shape", None) != wanted[key].shape
        ]
        misfits += [key for key in given if key not in wanted]
        if misfits:
            raise UserError(
                f"{self.weights} does not fit {self.config}: {len(misfits)} weights are missing, "
                f"extra or of another shape, such as {misfits[0]}. Use a checkpoint in mmdet's "
                "layout, and set 'config' to the config that it was made with."
            )
        network.load_state_dict(given, strict=False)

    @cached_property
    def _network(self) -> Any:
        from mmengine.device import get_device

        from mmground.extractors.detectors.fast.grounding_dino import accelerate

        dtype = compute_dtype(self.precision)
        network = self.mmdet_model()
        self.load_weights(network)
        network.to(get_device()).eval()
        accelerate(network, dtype)
        return network

    @property
    def _tokenizer(self) -> Any:
        return self._network.language_model.tokenizer

    @property
    def _query_count(self) -> int:
        return self._network.num_queries

    def _encode_text(self, token_ids: tuple[int, ...]) -> dict[str, "Tensor"]:
        text = self._network.language_model.encode_tokens(token_ids)
        return text | {"embedded": self._network.text_feat_map(text["embedded"])}

    def _encode_images(self, pixels: "Tensor") -> tuple[dict[str, Any], dict[str, Any]]:
        from mmdet.structures import DetDataSample

        size = tuple(pixels.shape[2:])
        sample = DetDataSample(metainfo={"img_shape": size, "batch_input_shape": size})
        levels = [level.contiguous() for level in self._network.extract_feat(pixels)]
        for_encoder, for_decoder = self._network.pre_transformer(levels, [sample] * len(pixels))
        # mmdet's is a tensor, and each of the many reads of it would stall a GPU.
        shapes = {"spatial_shapes": tuple(tuple(level.shape[2:]) for level in levels)}
        return for_encoder | shapes, for_decoder | shapes

    def _decode(self, images: Any, text: Any) -> "tuple[Tensor, Tensor, Tensor]":
        from mmdet.models.layers import inverse_sigmoid

        network = self._network
        for_encoder, for_decoder = images
        batch = len(for_encoder["feat"])
        text = {name: value.expand(batch, *value.shape[1:]) for name, value in text.items()}
        queries, for_head = network.pre_decoder(
            **network.forward_encoder(**for_encoder, text_dict=text)
        )
        decoded = network.forward_decoder(**for_decoder, **queries)
        # mmdet's head would do this for every layer.
        last = len(decoded["hidden_states"]) - 1
        features, references = decoded["hidden_states"][last], decoded["references"][last]
        head = network.bbox_head
        boxes = (head.reg_branches[last](features) + inverse_sigmoid(references)).sigmoid()
        logits = head.cls_branches[last](
            features, for_head["memory_text"], for_head["text_token_mask"]
        )
        return boxes, logits, features
