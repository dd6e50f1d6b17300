"""Sentence parsers and LLMs."""

from mmground.extractors.language.base import Parser
from mmground.extractors.language.endpoint_llm import EndpointLLM
from mmground.extractors.language.expander import QueryExpander
from mmground.extractors.language.lexicon import content_words
from mmground.extractors.language.llm import LLM
from mmground.extractors.language.llm_parser import LLMParser
from mmground.extractors.language.local_llm import LocalLLM
from mmground.extractors.language.nouns import compatible
from mmground.extractors.language.rater import ExpansionRater
from mmground.extractors.language.rule_parser import RuleParser
from mmground.structures.sentence import Expansion

__all__ = [
    "LLM",
    "EndpointLLM",
    "Expansion",
    "ExpansionRater",
    "LLMParser",
    "LocalLLM",
    "Parser",
    "QueryExpander",
    "RuleParser",
    "compatible",
    "content_words",
]
