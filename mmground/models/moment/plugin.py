"""The interface of a plug-in, which works with any moment retriever."""

from torch import Tensor, nn

from mmground.models.base import Batch
from mmground.models.layers.tokens import Tokens
from mmground.models.moment.steps import Pairs


class Plugin(nn.Module):
    """Supplies the fuse step and a loss; this base changes nothing.

    A subclass is registered in ``MODELS``, and is built with the model's ``width`` as an argument.
    """

    #: Token sets in the batch that the model projects like the query, into ``Pairs.other_texts``.
    text_names: tuple[str, ...] = ()

    def fuse(self, pairs: Pairs) -> Pairs:
        """May change the clips' values, and the text's values, length and mask.

        It also runs on negative pairs, so it sees nothing of the batch but ``pairs``.
        """
        return pairs

    def loss(self, batch: Batch, projected: Pairs, clips: Tokens) -> dict[str, Tensor]:
        """Scalars to log or minimise, from the pairs before ``fuse`` and the encoder's output."""
        return {}
