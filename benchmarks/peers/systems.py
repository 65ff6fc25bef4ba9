"""The peers, set up as their docs say. This runs in their own environment, and prints one figure a line as JSON."""

import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from benchmarks import locomo
from benchmarks.contest import WRITERS, contest
from benchmarks.locomo import Turn

MODEL, DIMENSIONS = "sentence-transformers/all-MiniLM-L6-v2", 384


class Quantised:
    """Unremember's model files behind the one method of SentenceTransformer that the peers call."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._session = onnxruntime.InferenceSession(folder / "onnx/model_quantized.onnx")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()

    def encode(self, texts: str | Sequence[str], **_: object) -> Any:
        if not isinstance(texts, str):
            return np.array([self.encode(text) for text in texts])
        ids = np.array([self._tokenizer.encode(texts).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].sum(axis=0)
        return vector / np.linalg.norm(vector)


class LangGraph:
    def __init__(self, dsn: str, model: Any) -> None:
        from langgraph.store.postgres import PostgresStore

        options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
        pool = ConnectionPool(dsn, max_size=WRITERS, kwargs=options, open=True)
        index = {"dims": DIMENSIONS, "embed": lambda texts: model.encode(list(texts)).tolist(), "fields": ["text"]}
        self._store = PostgresStore(pool, index=index)
        self._store.setup()

    def write_many(self, subject: str, turns: Sequence[Turn]) -> None:
        from langgraph.store.base import PutOp

        self._store.batch([PutOp(("memories", subject), turn.id, {"text": turn.text}) for turn in turns])

    def write(self, subject: str, turn: Turn) -> None:
        self._store.put(("memories", subject), turn.id, {"text": turn.text})

    def recall(self, subject: str, question: str) -> list[str]:
        return [item.key for item in self._store.search(("memories", subject), query=question, limit=10)]

    def purge(self, subjects: Sequence[str]) -> None:
        from langgraph.store.base import PutOp

        for subject in subjects:
            items = self._store.search(("memories", subject), limit=10**6)
            self._store.batch([PutOp(item.namespace, item.key, None) for item in items])


class Mem0:
    def __init__(self, dsn: str, model: Any) -> None:
        home = tempfile.TemporaryDirectory()
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=home.name)
        from mem0 import Memory

        store = {"connection_string": dsn, "embedding_model_dims": DIMENSIONS, "maxconn": WRITERS}
        self._home = home
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
                "llm": {"provider": "openai", "config": {"api_key": "never called, since infer is off"}},
            }
        )
        self._memory.embedding_model.model = model

    def write_many(self, subject: str, turns: Sequence[Turn]) -> None:
        for turn in turns:
            self.write(subject, turn)

    def write(self, subject: str, turn: Turn) -> None:
        self._memory.add(turn.text, user_id=subject, metadata={"turn": turn.id}, infer=False)

    def recall(self, subject: str, question: str) -> list[str]:
        found = self._memory.search(question, filters={"user_id": subject}, top_k=10)
        return [each["metadata"]["turn"] for each in found["results"]]

    def purge(self, subjects: Sequence[str]) -> None:
        for subject in subjects:
            while self._memory.get_all(filters={"user_id": subject}, top_k=1)["results"]:
                self._memory.delete_all(user_id=subject)


class Baseline:
    """What a team would write in a day: stock Presidio, embed, then insert and audit one row at a time."""

    def __init__(self, dsn: str, model: Any) -> None:
        from presidio_analyzer import AnalyzerEngine

        self._model, self._analyzer = model, AnalyzerEngine()
        self._pool = ConnectionPool(dsn, max_size=WRITERS, open=True)
        with self._pool.connection() as db:
            db.execute(
                f"""CREATE TABLE plain (id serial PRIMARY KEY, subject text, turn text, text text, pii text[],
                                        vector vector({DIMENSIONS}));
                    CREATE INDEX ON plain (subject);
                    CREATE TABLE plain_audit (at timestamptz DEFAULT now(), action text, memory int)"""
            )

    def write_many(self, subject: str, turns: Sequence[Turn]) -> None:
        for turn in turns:
            self.write(subject, turn)

    def write(self, subject: str, turn: Turn) -> None:
        pii = sorted({found.entity_type for found in self._analyzer.analyze(turn.text, "en")})
        row = (subject, turn.id, turn.text, pii, self._vector(turn.text))
        with self._pool.connection() as db:
            id = db.execute("INSERT INTO plain VALUES (DEFAULT, %s, %s, %s, %s, %s) RETURNING id", row).fetchone()
            db.execute("INSERT INTO plain_audit VALUES (DEFAULT, 'write', %s)", id)

    def recall(self, subject: str, question: str) -> list[str]:
        query = "SELECT turn FROM plain WHERE subject = %s ORDER BY vector <=> %s LIMIT 10"
        with self._pool.connection() as db:
            return [turn for (turn,) in db.execute(query, (subject, self._vector(question)))]

    def purge(self, subjects: Sequence[str]) -> None:
        with self._pool.connection() as db:
            for id in db.execute("SELECT id FROM plain WHERE subject = ANY(%s)", (list(subjects),)).fetchall():
                db.execute("DELETE FROM plain WHERE id = %s", id)
                db.execute("INSERT INTO plain_audit VALUES (DEFAULT, 'purge', %s)", id)
                db.commit()

    def _vector(self, text: str) -> str:
        return str(self._model.encode(text).tolist())


def main(name: str, conversations: str, count: str, quantised: str = "") -> None:
    if quantised:
        model = Quantised(Path(quantised))
    else:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(MODEL, device="cpu")
    system = {"LangGraph": LangGraph, "mem0": Mem0, "Baseline": Baseline}[name](os.environ["PEER_POSTGRES"], model)
    label = f"{name}, our embedder" if quantised else name
    for figure in contest(label, system, locomo.load(Path(conversations))[: int(count)]):
        print(json.dumps(figure), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
