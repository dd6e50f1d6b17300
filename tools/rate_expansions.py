"""Have an LLM rate a config's query expansions for relevance and consistency, from 0 to 5."""

import argparse
import sys
from statistics import fmean
from typing import Any

from mmground.engine.config import build_front_end, load_config
from mmground.errors import UserError
from mmground.extractors.language import EndpointLLM, LocalLLM
from mmground.extractors.language.rater import ExpansionRater, Rating, similar_pairs
from mmground.io.annotations import read_annotations
from mmground.io.command import run_command


def rate(args: argparse.Namespace) -> dict[str, Any]:
    expander = build_front_end(load_config(args.config, args.data_root)).expander
    if expander is None:
        raise UserError(f"{args.config} has no expander. Name a query expansion config.")
    queries = [row.query for row in read_annotations(args.ann, labels=False).rows]
    pairs = similar_pairs(queries, args.pairs)
    if not pairs:
        raise UserError(f"{args.ann} has no two queries that share half of their content words.")
    paired = [query for pair in pairs for query in pair]
    expansions = dict(zip(paired, expander.expand(paired), strict=True))
    judge = EndpointLLM(model=args.judge, url=args.url) if args.url else LocalLLM(model=args.judge)
    ratings = [rating for rating in ExpansionRater(llm=judge).rate(pairs, expansions) if rating]
    if not ratings:
        raise UserError(f"{args.judge} gave no usable scores. Choose a larger model as the judge.")
    means = {name: round(fmean(getattr(r, name) for r in ratings), 2) for name in Rating._fields}
    return means | {"pairs": len(pairs), "rated": len(ratings), "unexpanded": expander.fallbacks}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--ann", required=True, help="the annotation file to draw queries from")
    parser.add_argument("--judge", required=True, help="the model that rates")
    parser.add_argument("--url", help="the judge's endpoint; without it the judge runs locally")
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--data-root")
    args = parser.parse_args()
    return run_command(lambda: rate(args))


if __name__ == "__main__":
    sys.exit(main())
