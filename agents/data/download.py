"""Fetch a study's files from their origins."""

import hashlib
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pooch

from caromlab.agents.data.studies import (
    changed_files,
    checksums,
    get_study,
    is_personal,
    missing_files,
    study_folder,
)
from caromlab.envs.errors import InputError
from caromlab.envs.files.outputs import writing_file

GITHUB = "https://raw.githubusercontent.com"
_CONNECTIONS = 6


def file_url(name: str, file: str, mirror: str = GITHUB) -> str:
    """Where a file of a study is published."""
    local, remote = next(o for o in get_study(name).origins.items() if file.startswith(o[0]))
    return f"{mirror.rstrip('/')}/{remote}{file.removeprefix(local)}"


def download_study(
    name: str, mirror: str = GITHUB, progress: Callable[[int, int], None] | None = None
) -> list[str]:
    """Fetch the files that are missing or damaged, and name them. `progress(done, total)`.

    A file takes its place only once it is checked, so an interrupted download can be run again.
    It is held in memory until then, and personal details are taken out before it is written.
    """
    needed = missing_files(name) + changed_files(name) + _unreadable_people(name)
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        for done, _ in enumerate(pool.map(lambda file: _fetch(name, file, mirror), needed), 1):
            if progress:
                progress(done, len(needed))
    finally:
        pool.shutdown(cancel_futures=True)
    return needed


def _fetch(name: str, file: str, mirror: str) -> None:
    url, checksum = file_url(name, file, mirror), checksums(name)[file]
    study, target = get_study(name), study_folder(name) / file
    target.parent.mkdir(parents=True, exist_ok=True)
    content = _download(name, url)
    try:
        if checksum not in (None, hashlib.sha256(content).hexdigest()):
            raise ValueError(checksum)
        with writing_file(target, overwrite=True) as draft:
            draft.write_bytes(study.anonymise(content) if is_personal(name, file) else content)
            if checksum is None:
                study.check_shape(draft)
    except ValueError:
        raise InputError(f"{url}: not the published file, so it was not kept") from None


def _download(name: str, url: str) -> bytes:
    content = io.BytesIO()
    try:
        pooch.HTTPDownloader()(url, content, None)
    except OSError as error:
        raise InputError(_offline_message(name, url, error)) from None
    return content.getvalue()


def _unreadable_people(name: str) -> list[str]:
    """The personal files that are damaged. No checksum can tell, since they were rewritten."""
    damaged = []
    for file in checksums(name):
        if is_personal(name, file) and (path := study_folder(name) / file).is_file():
            try:
                get_study(name).anonymise(path.read_bytes())
            except InputError:
                damaged.append(file)
    return damaged


def _web_page(origin: str) -> str:
    """Where a person can browse a folder. The host of raw files lists none."""
    return "https://github.com/{}/{}/tree/{}".format(*origin.split("/", 2))


def _offline_message(name: str, url: str, error: OSError) -> str:
    response = getattr(error, "response", None)
    cause = "no connection" if response is None else f"HTTP {response.status_code}"
    places = "; ".join(
        f"those of {_web_page(remote)} in {study_folder(name) / local}"
        for local, remote in get_study(name).origins.items()
    )
    # Files that were fetched by hand would keep their personal details.
    by_hand = (
        "" if get_study(name).personal_files else f", or put the files there yourself: {places}"
    )
    return (
        f"{url}: cannot be downloaded ({cause}). Run this on a machine that is online and copy its "
        f"folder {name} to {study_folder(name)}{by_hand}"
    )
