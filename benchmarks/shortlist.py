"""How much of the exact top ten the shortlist keeps in a large scope: `python -m benchmarks.shortlist FOLDER`.

Each memory joins two LoCoMo turns, with the sum of their vectors, in threads of thirty. It needs no running stack.
"""

import sys
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import locomo
from unremember.embedding.load import load_embedder
from unremember.embedding.vectors import finish, pack
from unremember.model.settings import Settings
from unremember.search.corpus import Corpus, Document
from unremember.search.ranking import rank
from unremember.search.words import encode

_SIZE, _QUESTIONS, _THREAD = 100_000, 100, 30


def main(folder: Path) -> None:
    conversations, embed = locomo.load(folder), load_embedder(Settings()).embed_query
    turns = [turn for each in conversations for turn in each.turns]
    vectors, dice = np.array([embed(turn.text) for turn in turns]), np.random.default_rng(0)
    documents = []
    for key, other in enumerate(dice.integers(len(turns), size=_SIZE).tolist()):
        own = key % len(turns)
        words = encode(f"{turns[own].text} {turns[other].text.partition(': ')[2]}")
        time, vector = int(turns[own].said_at.timestamp() * 1e6), pack(finish(vectors[own] + vectors[other]))
        documents.append(Document(key, f"{key:06}", str(key // _THREAD), time, True, words, vector))
    corpus = Corpus(documents, vectors.shape[1])
    selection, now, kept = corpus.select(corpus.keys), documents[-1].time, []
    for question in dice.choice([each.text for one in conversations for each in one.questions], _QUESTIONS).tolist():
        # With a limit of half the rows, the shortlist is all of them.
        found, exact = (rank(selection, question, embed(question), limit=n, now=now)[:10] for n in (10, _SIZE // 2))
        kept.append(len({hit.id for hit in found} & {hit.id for hit in exact}) / 10)
    print(f"Of the exact top ten among {_SIZE:,}: {fmean(kept):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
