"""Finds a model's weights: in the cache if they are there, else on the Hugging Face hub."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from coalboard.backends import faults
from coalboard.backends.options import ModelOptions
from coalboard.errors import InputError, ModelError

DEFAULT_REPO = "Qwen/Qwen3-4B-GGUF"
SMALL_REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"

_SMALL_SOURCES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
# The number changes with the conversion, so that an older result is never loaded.
_SMALL_FILE = "SmolLM2-135M-Instruct-Q8_0.v1.gguf"
_PREFERRED_QUANTIZATION = "q4_k_m"
_REPO = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+))?")
_SHARD = re.compile(r"-(\d{5})-of-\d{5}(?=\.gguf$)")
_HUB_SECONDS = 10


def cached_models() -> dict[str, Path | None]:
    """Returns the default and the fallback model, each with its file if it has been downloaded."""
    small = own_cache() / _SMALL_FILE
    return {
        DEFAULT_REPO: _cached_gguf(DEFAULT_REPO, _PREFERRED_QUANTIZATION),
        SMALL_REPO: small if small.is_file() else None,
    }


def find_weights(name: str, options: ModelOptions) -> Path:
    """Returns the GGUF file that a path, or `OWNER/REPO[:QUANTIZATION]`, stands for."""
    if name.lower() == SMALL_REPO.lower():
        return _small_model(options)
    if name == DEFAULT_REPO:
        return _from_repo(name, _PREFERRED_QUANTIZATION, options, token=False)
    repo = _REPO.fullmatch(name)
    if not repo or repo[1].endswith(".gguf") or os.access(name, os.F_OK):
        return _own_file(Path(name).expanduser() if name.startswith("~/") else Path(name))
    return _from_repo(repo[1], repo[2] or "", options, token=os.environ.get("HF_TOKEN") or False)


def _own_file(path: Path) -> Path:
    try:
        if path.is_dir():
            path /= _choose([file.name for file in path.iterdir()], "") or "*.gguf"
        with path.open("rb") as stream:
            if stream.read(4) == b"GGUF":
                return path.absolute()
        trouble = "It is not in the GGUF format"
    except OSError as error:
        trouble = error.strerror or "It cannot be read"
    raise InputError(
        f"The model {path} cannot be used: {trouble}.",
        "Write local:PATH for a GGUF file, or local:OWNER/REPO for a Hugging Face repository.",
    )


def _from_repo(repo: str, wanted: str, options: ModelOptions, token: str | bool) -> Path:
    if cached := _cached_gguf(repo, wanted):
        return cached
    with _fetching(repo, options):
        from huggingface_hub import HfApi

        hub = HfApi(endpoint=os.environ.get("HF_ENDPOINT"), token=token)
        files = [
            file.rfilename for file in hub.model_info(repo, timeout=_HUB_SECONDS).siblings or ()
        ]
        first = _choose(files, wanted)
        if first is None:
            raise ModelError(
                f"{repo} holds no GGUF file{f' for {wanted}' if wanted else ''}.",
                "Name a GGUF repository, or a quantization that it has.",
            )
        shards = [file for file in files if _SHARD.sub("", file) == _SHARD.sub("", first)]
        # The first shard comes last, so if it is in the cache, then the others are too.
        return _download(repo, sorted(shards, reverse=True), options, token)


def _small_model(options: ModelOptions) -> Path:
    target = own_cache() / _SMALL_FILE
    if target.is_file():
        return target
    with _fetching(SMALL_REPO, options):
        from filelock import FileLock

        from coalboard.backends.local.convert import convert

        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.is_file():
                source = _download(SMALL_REPO, _SMALL_SOURCES, options, token=False).parent
                options.notify(f"Converting {SMALL_REPO} to GGUF, once.")
                partial = target.with_suffix(".partial")
                convert(source, partial)
                with partial.open("rb") as written:
                    os.fsync(written.fileno())
                partial.replace(target)
    return target


def _download(repo: str, files: Collection[str], options: ModelOptions, token: str | bool) -> Path:
    """Fetches the files with a progress bar, and returns the last one's path."""
    from huggingface_hub import HfApi, hf_hub_url

    hub = HfApi(endpoint=os.environ.get("HF_ENDPOINT"), token=token)
    urls = [hf_hub_url(repo, file, endpoint=hub.endpoint) for file in files]
    # Unlike a download, this gives up at once where the hub is out of reach.
    size = sum(hub.get_hf_file_metadata(url=url, timeout=_HUB_SECONDS).size or 0 for url in urls)
    options.notify(f"Downloading {repo} ({size / 1e6:,.0f} MB) to {_hub_cache()}, once.")
    paths = [hub.hf_hub_download(repo, file, cache_dir=_hub_cache()) for file in files]
    return Path(paths[-1])


@contextmanager
def _fetching(repo: str, options: ModelOptions) -> Iterator[None]:
    """Refuses to download while offline, and turns any failure in its block into a ModelError."""
    if options.offline:
        raise ModelError(
            f"{repo} is not in the cache, and downloads are off.",
            "Run once without --offline, or give a GGUF file with --model local:PATH.",
        )
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # The hub's client, its transports and the disk share no base.
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"the hub answered HTTP {status}" if status else str(error) or repr(error)
        raise ModelError(
            f"{repo} cannot be fetched ({faults.quote(reason)}).",
            "Check the name, the network and the space for the cache (COALBOARD_CACHE moves it), "
            "or give a GGUF file with --model local:PATH.",
        ) from None


def _choose(files: Collection[str], wanted: str) -> str | None:
    """Returns the file to load: of the wanted quantization, else of the preferred one, else any."""

    def loadable(file: str) -> bool:
        shard = _SHARD.search(file)
        return file.endswith(".gguf") and "mmproj" not in file and not (shard and int(shard[1]) > 1)

    fitting = [file for file in sorted(files) if loadable(file) and wanted.lower() in file.lower()]
    return max(fitting, key=lambda file: _PREFERRED_QUANTIZATION in file.lower(), default=None)


def _cached_gguf(repo: str, wanted: str) -> Path | None:
    snapshots = _hub_cache() / f"models--{repo.replace('/', '--')}" / "snapshots"
    found = {path.name: path for path in sorted(snapshots.rglob("*.gguf")) if path.is_file()}
    return found.get(_choose(found, wanted) or "")


def own_cache() -> Path:
    """Returns CoalBoard's cache folder, which COALBOARD_CACHE moves."""
    chosen = os.environ.get("COALBOARD_CACHE")
    return (
        Path(chosen).expanduser().absolute()
        if chosen
        else platformdirs.user_cache_path("coalboard")
    )


def _hub_cache() -> Path:
    """Returns the cache that other tools share, unless the user has chosen a folder for ours."""
    if os.environ.get("COALBOARD_CACHE"):
        return own_cache() / "hub"
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE)
