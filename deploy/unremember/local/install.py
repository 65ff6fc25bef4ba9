"""Installs Postgres, Java and Kafka into the cache, once for all stacks."""

import asyncio
import hashlib
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from unremember.model.errors import Misconfigured, Unavailable, UnrememberError

Progress = Callable[[str], None]

PACKAGES = ("postgresql==18.6", "pgvector==0.8.1", "openjdk==25.0.2")
JARS = tuple(Path(__file__).with_name("kafka_jars.txt").read_text().splitlines()[1:])


@dataclass(frozen=True)
class Installed:
    postgres: Path  # The folder of its programs.
    java: Path
    jars: Path


def install(cache: Path, progress: Progress) -> Installed:
    """Download what is not in the cache yet. With a full cache this makes no network call."""
    with ThreadPoolExecutor() as pool:
        packages = pool.submit(install_once, cache, "programs", PACKAGES, fetch_packages, progress)
        jars = pool.submit(install_once, cache, "kafka", JARS, fetch_jars, progress)
        prefix = packages.result()
        return Installed(prefix / "bin", prefix / "lib/jvm/bin/java", jars.result())


def install_once(
    cache: Path, name: str, pins: Sequence[str], fetch: Callable[[Path, Sequence[str], Progress], None], say: Progress
) -> Path:
    """The folder that holds these pins, complete. Concurrent callers wait; an interrupted install starts again."""
    # Conda writes the folder's path into its programs, so it is filled in place, and a moved cache is filled anew.
    folder = cache / f"{name}-{hashlib.sha256(repr((str(cache), *pins)).encode()).hexdigest()[:12]}"
    complete = folder / ".complete"
    if complete.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another process that is installing {folder}")
        lock.acquire()
    try:
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fetch(folder, pins, say)
            complete.touch()
    except UnrememberError:
        raise
    except Exception as error:  # The installers' errors have no common base.
        message = f"Could not install {folder}: {error}\nCheck the network and the disk, then try again."
        raise Unavailable("download", message) from error
    finally:
        lock.release()
    return folder


def fetch_packages(folder: Path, pins: Sequence[str], progress: Progress) -> None:
    import rattler

    async def fetch(downloads: Path) -> None:
        progress(f"Looking up {', '.join(pins)}")
        records = await rattler.solve(
            ["conda-forge"],
            pins,
            rattler.Gateway(downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        progress(f"Downloading Postgres, pgvector and Java ({sum(each.size or 0 for each in records) >> 20} MB, once)")
        await rattler.install(records, folder, cache_dir=downloads / "packages", show_progress=False)
        progress("Installed Postgres, pgvector and Java")

    with TemporaryDirectory(dir=folder) as downloads:
        asyncio.run(fetch(Path(downloads)))


def fetch_jars(folder: Path, pins: Sequence[str], progress: Progress) -> None:
    from jgo.maven import MavenContext

    def fetch(pin: str) -> None:
        checksum, coordinates = pin.split()
        group, artifact, version = coordinates.split(":")
        jar = maven.project(group, artifact).at_version(version).artifact().resolve()
        check_jar(jar, checksum)
        shutil.copy(jar, folder)

    progress(f"Downloading Kafka ({len(pins)} files, once)")
    with TemporaryDirectory(dir=folder) as downloads, ThreadPoolExecutor(6) as pool:
        maven = MavenContext(repo_cache=Path(downloads), local_repos=[], timeout=60)
        for done, _ in enumerate(pool.map(fetch, pins), 1):
            if done % 12 == 0 or done == len(pins):
                progress(f"Downloaded {done} of Kafka's {len(pins)} files")


def check_jar(jar: Path, checksum: str) -> None:
    if hashlib.sha256(jar.read_bytes()).hexdigest() != checksum:
        raise Misconfigured(f"{jar.name} does not have its pinned checksum, and was not installed. Check your proxy.")
