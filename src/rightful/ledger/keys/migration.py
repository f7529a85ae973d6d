"""Moving the private keys that a store's folder holds to the user's configuration folder.

A key leaves the store only once the same bytes are on disk in their new place. Every step can be repeated, so the next
opening finishes what a crash interrupted, and processes that race all end with the same files. A key that cannot be
moved safely stays where it is, and still signs.
"""

import os
import re
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from rightful.journal.files import create_once, sync
from rightful.journal.journal import Journal
from rightful.ledger.gitignore import holds_only_a_store
from rightful.ledger.keys.keyring import KEYS, MOVED_NOTE, Keyring, warn
from rightful.ledger.signing import APPROVERS

_FILE_NAME = re.compile(r"[\w.~%-]+\.pem", re.ASCII)
# Every unencrypted Ed25519 key in PKCS #8 starts with the same 16 bytes (RFC 8410, section 10.3).
_ED25519 = re.compile(rb"-----BEGIN PRIVATE KEY-----\s+MC4CAQAwBQYDK2VwBCIEI")
_CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv")
_CONTAINER_VARIABLES = ("container", "KUBERNETES_SERVICE_HOST")
CI_VARIABLES = ("CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID")


def keys_in_store(store: Path, journal: Journal) -> list[Path]:
    """List the private keys in a store's folder that it may have made. It makes their folder for its owner alone."""
    try:
        paths = sorted((store / KEYS).iterdir())
        private = (store / KEYS).stat().st_mode & 0o777 == 0o700
        keys = [path for path in paths if _FILE_NAME.fullmatch(path.name) and _may_be_a_key(path)]
        return [key for key in keys if private or _is_a_signers(key, store, journal)]
    except OSError:
        return []


def _is_a_signers(key: Path, store: Path, journal: Journal) -> bool:
    """Say whether a key is surely the store's. A project in the same folder may have a `keys` folder of its own."""
    return holds_only_a_store(store) or journal.subject(APPROVERS + unquote(key.stem)) is not None


def _may_be_a_key(path: Path) -> bool:
    try:
        return path.is_file() and bool(_ED25519.search(path.read_bytes()))
    except PermissionError:  # It is another user's, and git must ignore it all the same.
        return True
    except OSError:
        return False


def move_keys(keys: list[Path], store: Path, journal: Journal) -> None:
    """Move this user's own keys out of a store, if their new place will last.

    From a store that is read-only they are copied, so that a store restored from it finds them.
    """
    keyring = Keyring(store, journal.identity)
    folder = keyring.folder
    moved = False
    with suppress(OSError):
        if folder is None or not will_last(folder, store):
            return
        for key in keys:
            # The file may be gone because another process has just moved it.
            with suppress(OSError):
                if _is_a_signers(key, store, journal) and _move(key, keyring):
                    moved = True
        if moved:
            warn(f"Private keys were moved from {store / KEYS} to {folder}. Back that folder up.")
            (store / KEYS).rmdir()


def will_last(folder: Path, store: Path) -> bool:
    """Judge whether a configuration folder is this user's own, and will be there for as long as the store is."""
    from tempfile import gettempdir

    if any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in CI_VARIABLES):
        return False
    temporary = Path(gettempdir()).resolve()
    if folder.resolve().is_relative_to(temporary) and not store.resolve().is_relative_to(temporary):
        return False
    nearest = next(level for level in (folder, *folder.parents) if level.exists())
    # Under `sudo -E` the home is that of whoever typed the command.
    if nearest.stat().st_uid != 0 and not _is_mine(nearest):
        return False
    # A store on a volume outlasts the container's own files.
    return not _in_container() or nearest.stat().st_dev == store.stat().st_dev


def _in_container() -> bool:
    if any(name in os.environ for name in _CONTAINER_VARIABLES):
        return True
    return any(os.access(path, os.F_OK) for path in _CONTAINER_FILES)


def _is_mine(path: Path) -> bool:
    """On Windows, Python does not report who owns a file, so the one sign is that it is in this user's profile."""
    if sys.platform == "win32":
        return path.resolve().is_relative_to(Path.home())
    return path.stat().st_uid == os.geteuid()


def _move(key: Path, keyring: Keyring) -> bool:
    """Move one key, and say whether it has left the store."""
    # Whoever made a link has already put the key where they want it.
    if key.is_symlink() or key.parent.is_symlink() or not _is_mine(key):
        return False
    pem = key.read_bytes()
    folder = keyring.make_folder()
    # Two copies of one store may each have made a key under one name. Both are kept.
    places = (folder / key.name, folder / f"{key.stem}+{sha256(pem).hexdigest()[:16]}.pem")
    kept = _write_to_first_free(places, pem)
    if kept is None or kept.resolve() == key.resolve() or not os.access(key.parent, os.W_OK):
        return False
    # The key is on disk only if the folders that lead to it are, and they may be new.
    if os.name == "posix":  # Windows cannot open a folder.
        for level in kept.parents[:5]:
            sync(level)
    _leave_note(keyring.store, folder)
    key.unlink()
    return True


def _write_to_first_free(places: tuple[Path, ...], pem: bytes) -> Path | None:
    """Write a key to the first place that holds no other key, and return that place."""
    for place in places:
        if not place.exists():
            create_once(place, lambda draft: draft.write_bytes(pem))
        if place.read_bytes() == pem:
            return place
    return None


def _leave_note(store: Path, folder: Path) -> None:
    """Write where the keys went, for somebody who looks for them from another account or machine."""
    from socket import gethostname

    line = os.fsencode(f"Private keys were moved from this store to {folder} on {gethostname()}.\n")
    note = store / MOVED_NOTE
    note.touch(mode=0o600)
    if line not in note.read_bytes():
        with note.open("ab") as stream:
            stream.write(line)
