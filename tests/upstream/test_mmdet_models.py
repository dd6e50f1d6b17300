import torch
from helpers_detectors import TinyGroundingDINO, randomise, save_tiny_bert
from mmengine.registry import DefaultScope

from mmground.upstream.mmdet_models import PromptBert, build_grounding_dino

SPECIAL = ["[CLS]", "[SEP]", ".", "?"]


def test_each_phrase_is_encoded_as_if_alone(tmp_path):
    ours = randomise(PromptBert(save_tiny_bert(tmp_path), SPECIAL, pooled=False)).eval()
    embedded = ours(["man. red car."])["embedded"]
    alone = ours.language_backbone.body.model(torch.tensor([[1032, 1033, 1012]]))
    torch.testing.assert_close(embedded[:, 3:6], alone.last_hidden_state)


def test_weights_have_the_names_of_mmdets_own(tmp_path):
    from mmdet.models.language_models import BertModel

    ours = PromptBert(save_tiny_bert(tmp_path), SPECIAL, pooled=True)
    ours.language_backbone.body.model.save_pretrained(tmp_path)
    stock = BertModel(str(tmp_path), add_pooling_layer=True)
    assert ours.state_dict().keys() == stock.state_dict().keys()


def test_building_leaves_the_config_and_the_scope_alone(tmp_path):
    config = TinyGroundingDINO().mmdet_config().model
    before = config.to_dict()
    with DefaultScope.overwrite_default_scope("mmground"):
        build_grounding_dino(config, save_tiny_bert(tmp_path))
        assert DefaultScope.get_current_instance().scope_name == "mmground"
    assert config.to_dict() == before
