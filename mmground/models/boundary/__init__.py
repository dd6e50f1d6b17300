"""LLM query expansion and soft boundaries (Shang, Wu and Yang), a plug-in for moment retrievers."""

from mmground.models.boundary.query_expansion import QueryExpansion

__all__ = ["QueryExpansion"]
