import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmground.extractors.language import compatible
from mmground.extractors.language.nouns import KINDS

PEOPLE = "person man woman boy girl child"
VIDOR = "adult child baby baby_seat dog cat duck ball/sports_ball bus/truck cattle/cow"


@pytest.mark.parametrize(
    ("head", "labels", "kept"),
    [
        ("woman", PEOPLE, "person woman girl child"),  # The figure in the STPro paper.
        ("Ladies", PEOPLE, "person woman girl child"),
        ("men", PEOPLE, "person man boy child"),
        ("person", PEOPLE, PEOPLE),
        ("child", PEOPLE, PEOPLE),
        ("person", VIDOR, "adult child baby"),
        ("adults", VIDOR, "adult"),
        ("children", VIDOR, "child baby"),
        ("babies", VIDOR, "child baby"),
        ("woman", VIDOR, "adult child"),
        ("seat", VIDOR, "baby_seat"),
        ("puppy", VIDOR, "dog"),
        ("bird", VIDOR, "duck"),
        ("animal", VIDOR, "dog cat duck cattle/cow"),
        ("balls", VIDOR, "ball/sports_ball"),
        ("buses", VIDOR, "bus/truck"),
        ("cow", VIDOR, "cattle/cow"),
        ("", VIDOR, VIDOR),
        ("zeppelin", VIDOR, VIDOR),
        ("man", "surgeon dog 猫", "surgeon 猫"),
    ],
)
def test_labels_kept(head, labels, kept):
    assert [label for label in labels.split() if compatible(head, label)] == kept.split()


@given(*[st.sampled_from(sorted(KINDS)) | st.text()] * 2)
def test_is_reflexive_and_symmetric(one, other):
    assert compatible(one, one)
    assert compatible(one, other) == compatible(other, one)
