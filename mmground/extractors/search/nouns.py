"""What to ask a detector for."""

from mmground.extractors.language import compatible
from mmground.extractors.language.nouns import KINDS
from mmground.structures.sentence import Parse, split_words

#: Nouns that between them name most of what people ask about, other people apart.
THINGS = (
    "object",
    "animal",
    "bird",
    "vehicle",
    "car",
    "furniture",
    "food",
    "bag",
    "toy",
    "ball",
    "device",
)
PEOPLE = ("man", "woman", "boy", "girl")


def sought_nouns(parse: Parse) -> tuple[str, ...]:
    """The subject's noun and, if it is a vague one, the plainer nouns that it stands for.

    Detectors know "man" and "woman" far better than "adult". With no noun, a person is meant.

    >>> [sought_nouns(Parse(f"The {noun}", noun, ())) for noun in ("swan", "woman", "lady")]
    [('swan',), ('woman',), ('lady', 'woman', 'girl')]
    """
    if not parse.head and split_words(parse.subject)[:1] in (["what"], ["something"]):
        return THINGS
    noun = parse.head or "person"
    noun = "person" if noun in ("someone", "somebody", "he", "she", "they", "one") else noun
    if noun in PEOPLE or noun not in KINDS:
        return (noun,)
    return (noun, *(plain for plain in PEOPLE if compatible(noun, plain)))
