"""Whether a noun and a detector's label can name the same thing (soft-label filtering)."""

from functools import lru_cache

from mmground.extractors.language.lexicon import third_person
from mmground.structures.sentence import split_words

# For each noun, the kinds of thing it may name. Two nouns are compatible if they share a kind.
# People are a sex (m, f) and an age (0 baby, 1 child, 2 adult). "Man" and "woman" reach down to
# children, because STPro's "woman" keeps tubelets labelled child and girl.
_PEOPLE = {
    "person people human individual figure player rider driver worker student": "m0 m1 m2 f0 f1 f2",
    "man men gentleman gentlemen guy father dad husband groom policeman waiter": "m1 m2",
    "woman women lady mother mom wife bride policewoman waitress": "f1 f2",
    "boy male son brother": "m0 m1 m2",
    "girl female daughter sister": "f0 f1 f2",
    "adult parent doctor nurse officer soldier teacher chef": "m2 f2",
    "teenager teen youth": "m1 m2 f1 f2",
    "child children kid toddler": "m0 m1 f0 f1",
    "baby infant": "m0 f0",
}
# Under each general noun, its kinds; the names of one kind are joined by slashes. A name may
# stand under several kinds.
_THINGS = {
    "animal pet creature": """antelope/deer/gazelle bear camel cat/kitten/kitty
        cattle/cow/bull/calf/ox crab crocodile/alligator dog/puppy elephant fish giraffe
        hamster/rat/mouse/mice horse/pony kangaroo leopard/cheetah lion monkey panda/bear pig/piglet
        rabbit/bunny sheep/goat/lamb snake squirrel tiger turtle zebra""",
    "animal pet creature bird": "chicken/hen/rooster duck/duckling/goose/swan parrot penguin",
    "vehicle": """aircraft/airplane/aeroplane/plane/helicopter bicycle/bike bus/truck/van/lorry
        car/van/taxi/jeep motorcycle/motorbike/bike/scooter scooter train
        watercraft/boat/ship/canoe/kayak""",
    "furniture": "table/desk bed",
    "furniture seat": "bench chair/stool sofa/couch",
    "food": "bread/sandwich cake fruit/apple/banana vegetable/carrot",
    "toy": "ball/football/basketball frisbee doll",
    "board": "skateboard snowboard surfboard",
    "": """backpack/bag/schoolbag handbag/bag/purse suitcase/bag/luggage bat bottle camera
        cellphone/phone/smartphone cup/mug/glass dish/plate/bowl fan faucet/tap guitar
        laptop/computer light microwave/oven piano racket/racquet refrigerator/fridge
        screen/monitor/television/tv/computer sign sink ski toilet walker""",
}


def _kinds_by_noun() -> dict[str, set[str]]:
    pairs = [
        (noun, kind)
        for nouns, kinds in _PEOPLE.items()
        for noun in nouns.split()
        for kind in kinds.split()
    ]
    pairs += [
        (noun, kind)
        for general, kinds in _THINGS.items()
        for kind in kinds.split()
        for noun in (*general.split(), *kind.split("/"))
    ]
    found: dict[str, set[str]] = {}
    for noun, kind in pairs:
        for form in (noun, third_person(noun)):
            found.setdefault(form, set()).add(kind)
    return found


KINDS = _kinds_by_noun()


def _kinds(name: str) -> set[str]:
    """What a name such as "ball/sports_ball" may be; empty if any of its readings is unknown."""
    readings = [split_words(reading.replace("_", " ")) for reading in name.split("/")]
    kinds = [KINDS.get(words[-1], set()) for words in readings if words]
    return set().union(*kinds) if all(kinds) else set()


@lru_cache(maxsize=2**16)
def compatible(head_noun: str, label: str) -> bool:
    """False only when the two are known to name different things.

    >>> [label for label in ("person", "man", "girl", "boy", "dog") if compatible("woman", label)]
    ['person', 'girl']
    >>> compatible("", "dog"), compatible("balls", "ball/sports_ball")
    (True, True)
    """
    wanted, seen = _kinds(head_noun), _kinds(label)
    return not wanted or not seen or not wanted.isdisjoint(seen)
