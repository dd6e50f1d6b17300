"""Measure the sentence parsers on HC-STVG and VidSTG.

DATA holds hcstvg/query_v2.json ({video: sentence}) and vidstg/{val,test}_annotations.json.
parser_labels.jsonl has 100 model-labelled sentences, as ids and half-open offsets into
``split_words(sentence)``.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmground.extractors.language import LLMParser, LocalLLM, RuleParser, compatible
from mmground.extractors.language.llm_parser import read_parse
from mmground.structures.sentence import Parse, split_words

LABELS = Path(__file__).with_name("parser_labels.jsonl")
Sources = dict[str, dict[str, str]]


def read_vidstg(data: Path) -> dict[str, Any]:
    """The relations, by split and row."""
    return {
        f"{split}/{row}": relation
        for split in ("val", "test")
        for row, relation in enumerate(
            json.loads((data / f"vidstg/{split}_annotations.json").read_bytes())
        )
    }


def read_sentences(data: Path, relations: dict[str, Any]) -> Sources:
    """For each source, its sentences by id."""
    sources = {"hcstvg": json.loads((data / "hcstvg/query_v2.json").read_bytes())}
    for kind in ("captions", "questions"):
        sources[f"vidstg_{kind}"] = {
            f"{row}/{kind}/{place}": sentence["description"]
            for row, relation in relations.items()
            for place, sentence in enumerate(relation[kind])
        }
    return sources


def filtering(relations: dict[str, Any]) -> Counter[str]:
    """How many of a video's annotated objects each statement's head noun keeps."""
    counts: Counter[str] = Counter()
    for relation in relations.values():
        for caption in relation["captions"]:
            [parse] = RuleParser().parse([caption["description"]])
            for thing in relation["subject/objects"]:
                role = "targets" if thing["tid"] == caption["target_id"] else "others"
                counts[role] += 1
                counts[f"{role}_kept"] += compatible(parse.head, thing["category"])
    return counts


def survey(sentences: Sequence[str]) -> dict[str, Any]:
    """What the rule parser makes of a whole source, with no labels."""
    started = time.process_time()
    parses = RuleParser().parse(sentences)
    seconds = time.process_time() - started
    return {
        "sentences": len(parses),
        "no_head": sum(not parse.head for parse in parses),
        "no_action": sum(not parse.actions for parse in parses),
        "runs_of_1_to_4_per_sentence": [
            round(sum(max(0, len(parse.actions) - k) for parse in parses) / len(parses), 2)
            for k in range(4)
        ],
        "cpu_seconds": round(seconds, 2),
    }


def judge(parse: Parse, sentence: str, label: dict[str, Any]) -> dict[str, bool]:
    words = split_words(sentence)
    right = {
        "subject": split_words(parse.subject) == words[slice(*label["subject"])],
        "head": parse.head == ("" if label["head"] is None else words[label["head"]]),
        "actions": [split_words(action) for action in parse.actions]
        == [words[slice(*span)] for span in label["actions"]],
    }
    return right | {"all": all(right.values())}


def score(sources: Sources, labels: list[dict[str, Any]], parses: Sequence[Parse | None]) -> Any:
    """Exact matches for each source. A sentence with no parse is wrong throughout."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in (*sources, "total")}
    for label, parse in zip(labels, parses, strict=True):
        sentence = sources[label["source"]][label["id"]]
        for name in (label["source"], "total"):
            counts[name].update(labelled=1, parsed=int(parse is not None))
            if parse:
                counts[name].update({k: int(v) for k, v in judge(parse, sentence, label).items()})
    return counts


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, metavar="DATA")
    arguments.add_argument("--llm", help="also measure this local model")
    args = arguments.parse_args()

    relations = read_vidstg(args.data)
    sources = read_sentences(args.data, relations)
    labels = [json.loads(line) for line in LABELS.read_bytes().splitlines()]
    for label in labels:
        label["source"] = next(name for name in sources if label["id"] in sources[name])
    sentences = [sources[label["source"]][label["id"]] for label in labels]
    report = {
        "survey": {name: survey(list(found.values())) for name, found in sources.items()},
        "filtering": filtering(relations),
        "rules": score(sources, labels, RuleParser().parse(sentences)),
    }
    if args.llm:
        parser = LLMParser(llm=LocalLLM(model=args.llm))
        report["llm_then_rules"] = score(sources, labels, parser.parse(sentences))
        report["llm_alone"] = score(
            sources, labels, parser.llm.ask(parser.chat, sentences, read_parse)
        )
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
