"""Sentence parsers and LLMs."""

from mmground.extractors.language.base import Parser
from mmground.extractors.language.lexicon import content_words
from mmground.extractors.language.nouns import compatible
from mmground.extractors.language.rule_parser import RuleParser

__all__ = ["Parser", "RuleParser", "compatible", "content_words"]
