"""Where a model's files are. `install` is the only code here that uses the network."""

import hashlib
import json
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unremember.model.errors import Misconfigured, Unavailable

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_DEFAULT_DIGEST = "80f4ac48976a8863ccb0256d48a3bf60237ba4e6acf5c4e02c9ae5156872e5f7"

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"


@dataclass(frozen=True)
class ModelFiles:
    name: str
    graph: Path
    tokenizer: Path
    pools_first_token: bool

    @cached_property
    def digest(self) -> str:
        """A hash of every file that decides what the vectors are."""
        whole = hashlib.sha256()
        for path in (*sorted(self.graph.parent.glob(f"{self.graph.name}*")), self.tokenizer):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        whole.update(b"first token" if self.pools_first_token else b"")
        return whole.hexdigest()

    @property
    def is_default(self) -> bool:
        """Whether these are the default model's very files, whatever their folder is called."""
        return self.digest == _DEFAULT_DIGEST


def locate(model: str, cache: Path) -> ModelFiles:
    """The files of a folder, or of an installed repository."""
    folder = _folder(model, cache)
    if not folder.is_dir():
        raise Misconfigured(f"The model {model} is not installed in {cache}. Run `unremember init` to download it.")
    files = _files("folder" if _is_path(model) else model.partition("@")[0], folder)
    if model == DEFAULT_MODEL and not files.is_default:
        raise Misconfigured(f"The files in {folder} are damaged. Delete that folder, and run `unremember init`.")
    return files


def install(model: str, cache: Path) -> None:
    """Download `owner/name` or `owner/name@revision` unless it is there. A folder appears whole or not at all."""
    folder = _folder(model, cache)
    if folder.is_dir():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".download-") as scratch:
        download = Path(scratch) / "model"
        _download(model, download)
        if not _files(model, download).is_default and model == DEFAULT_MODEL:
            raise Misconfigured(f"The download of {model} does not match its pinned checksum, and was discarded.")
        try:
            download.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process finished first.
                raise


def _is_path(model: str) -> bool:
    return model.startswith(("/", ".", "~")) or Path(model).is_dir()


def _folder(model: str, cache: Path) -> Path:
    if not _is_path(model):
        return cache / "models" / model.replace("/", "--")
    folder = Path(model).expanduser()
    if not folder.is_dir():
        raise Misconfigured(f"UNREMEMBER_EMBEDDER names {folder}, which is not a folder.")
    return folder


def _files(name: str, folder: Path) -> ModelFiles:
    graph = next((folder / graph for graph in _GRAPHS if (folder / graph).is_file()), None)
    if graph is None or not (folder / _TOKENIZER).is_file():
        raise Misconfigured(f"The embedder needs {_TOKENIZER} and one of {', '.join(_GRAPHS)}; {name} lacks them.")
    pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
    return ModelFiles(name, graph, folder / _TOKENIZER, bool(pooling.get("pooling_mode_cls_token")))


def _download(model: str, folder: Path) -> None:
    from huggingface_hub import HfApi, errors, hf_hub_download  # Slow to import, and rarely needed.

    repository, _, revision = model.partition("@")
    try:
        listing = HfApi().model_info(
            repository, revision=_DEFAULT_REVISION if model == DEFAULT_MODEL else revision or None
        )
        present = {file.rfilename for file in listing.siblings or ()}
        graph = next((graph for graph in _GRAPHS if graph in present), _GRAPHS[0])
        for name in sorted(present & {graph, f"{graph}_data", _TOKENIZER, _POOLING}):
            hf_hub_download(repository, name, revision=listing.sha, local_dir=folder)
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise Misconfigured(
            f"{model} is neither a folder nor a Hugging Face model that can be read. Check UNREMEMBER_EMBEDDER."
        ) from error
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        raise Unavailable(
            "huggingface.co", f"{model} could not be downloaded ({type(error).__name__}). Check the network, and retry."
        ) from error
