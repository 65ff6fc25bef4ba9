import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from unremember.embedding.files import DEFAULT_MODEL, install, locate
from unremember.embedding.load import load_embedder
from unremember.engine.reading import Text, TextReader
from unremember.model.errors import Misconfigured
from unremember.model.settings import Settings


@pytest.fixture(scope="module")
def embedder():
    install(DEFAULT_MODEL, Settings().cache)
    return load_embedder(Settings())


@pytest.fixture
def copy(embedder, tmp_path):
    folder = locate(DEFAULT_MODEL, Settings().cache).tokenizer.parent
    return shutil.copytree(folder, tmp_path / "models" / folder.name)


def test_a_question_is_nearest_to_its_answer(embedder):
    facts = np.concatenate(embedder.embed(["The invoice is overdue", "Prefers email", "Owns two cats"]))

    assert (facts @ embedder.embed_query("does she have pets?")).argmax() == 2


def test_scores_are_exact_in_any_order_and_precision(embedder):
    one, other = embedder.embed_query("Prefers email"), embedder.embed_query("how do we reach her?")

    assert one.dtype == np.float32
    assert np.linalg.norm(one) == pytest.approx(1, abs=0.002)
    assert np.array_equal(one.astype(np.float16), one)
    assert float(one @ other) == float(sum((one * other)[::-1])) == one.astype(float) @ other.astype(float)


def test_threads_get_the_same_vectors(embedder):
    questions = [f"question {'again ' * count}" for count in range(24)]

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(embedder.embed_query, questions))

    assert np.array_equal(together, [embedder.embed_query(question) for question in questions])


@pytest.mark.parametrize("text", ["", " ", "\u200b", "word " * 1600])
def test_any_question_has_one_vector(embedder, text):
    assert embedder.embed_query(text).shape == (384,)


def test_the_same_files_have_the_same_identity_in_any_folder_and_need_no_download(embedder, copy, tmp_path):
    reader = TextReader(Settings(embedder=str(copy), cache=tmp_path / "empty"))

    assert reader.identity == embedder.identity == "Xenova/all-MiniLM-L6-v2@sha256:80f4ac48976a8863/384"


def test_another_model_has_another_identity_and_names_are_still_found(embedder, copy):
    (copy / "1_Pooling").mkdir()
    (copy / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    settings = Settings(embedder=str(copy))
    reader = TextReader(settings)

    short, long = reader.read([Text("Call Orla Vennick", {}), Text("word " * 300, {})])

    assert reader.identity == load_embedder(settings).identity != embedder.identity
    assert short.categories == {"PERSON"}
    assert np.array_equal(np.frombuffer(short.vectors, "<f2"), load_embedder(settings).embed_query(short.content))
    assert not np.array_equal(np.frombuffer(short.vectors, "<f2"), embedder.embed_query(short.content))
    assert len(long.vectors) == 3 * 384 * 2


def test_a_missing_or_damaged_model_says_what_to_do(copy, tmp_path):
    (copy / "onnx" / "model_quantized.onnx").write_bytes(b"half a download")

    for settings, advice in [
        (Settings(cache=tmp_path / "empty"), "not installed"),
        (Settings(cache=tmp_path), "damaged"),
        (Settings(embedder=str(copy)), "cannot be used"),
        (Settings(embedder=str(tmp_path)), "needs tokenizer.json"),
        (Settings(embedder=str(tmp_path / "typo")), "not a folder"),
    ]:
        with pytest.raises(Misconfigured, match=advice):
            load_embedder(settings)


def test_embedding_a_question_loads_no_scanner_and_no_downloader():
    code = (
        "import sys, unremember.embedding.load;"
        "sys.exit(bool({'spacy', 'presidio_analyzer', 'huggingface_hub'} & set(sys.modules)))"
    )

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
