"""Encoders of clips, crops, sentences and words."""

from mmground.extractors.encoders.clip import CLIPEncoder, XCLIPEncoder
from mmground.extractors.encoders.clip_text import CLIPTextEncoder
from mmground.extractors.encoders.color import ColorHistogram
from mmground.extractors.encoders.i3d import I3D
from mmground.extractors.encoders.stored import StoredClips, StoredText
from mmground.extractors.encoders.words import GloVe, TokenEmbeddings

__all__ = [
    "I3D",
    "CLIPEncoder",
    "CLIPTextEncoder",
    "ColorHistogram",
    "GloVe",
    "StoredClips",
    "StoredText",
    "TokenEmbeddings",
    "XCLIPEncoder",
]
