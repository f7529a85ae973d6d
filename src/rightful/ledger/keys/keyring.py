"""Private keys: Ed25519 in PEM files, in the user's configuration folder and never in a store."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.paths import File
from rightful.journal.files import create_once

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KEYS = "keys"
MOVED_NOTE = "keys-moved.txt"
"""In a store's folder: who moved its keys, and where to."""
MAX_KEY_BYTES = 1 << 16


def keys_home() -> Path | None:
    """Find the folder that holds this user's keys for every store. A user with no home has none."""
    from platformdirs import user_config_path

    try:
        folder = user_config_path("rightful", appauthor=False) / KEYS
    except RuntimeError:
        return None
    # Older versions of platformdirs leave `~` as it is when there is no home.
    return folder if folder.is_absolute() else None


def check_signer(name: str) -> None:
    """Refuse a name that is not fit for a signer, whose key's file is named after it."""
    if not name.isprintable() or len(name.encode()) > 80:
        raise BadInput("bad-name", "A signer's name is up to 80 bytes of printable text.")


def warn(message: str) -> None:
    """Tell the user what became of a key. Unless logging is set up, this goes to standard error."""
    import logging

    logging.getLogger("rightful.keys").warning(message)


@dataclass(frozen=True)
class Key:
    """A private key, and the file that it was read from."""

    file: Path
    private: "Ed25519PrivateKey"

    @property
    def public(self) -> bytes:
        return self.private.public_key().public_bytes_raw()


@dataclass(frozen=True)
class Keyring:
    """This user's keys for one store. They are filed by its `identity`, which a moved or copied store keeps."""

    store: Path
    identity: str

    @property
    def folder(self) -> Path | None:
        """The folder of these keys, which need not exist. A user with no home has none."""
        home = keys_home()
        return home / self.identity if home else None

    def make_folder(self) -> Path:
        """Make the keys' folder, for this user alone. Raises OSError if that cannot be done."""
        folder = self.folder
        if folder is None:
            raise OSError(0, "this user has no home folder")
        for level in (folder.parent.parent, folder.parent, folder):
            level.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Many people keep their configuration folder in git.
        ignore_file = folder.parent / ".gitignore"
        if not ignore_file.exists():
            create_once(ignore_file, lambda draft: draft.write_text("*\n"))
        return folder

    def key(self, name: str, *, file: File | None, enrolled: str | None, create: bool) -> Key:
        """Find the key with which somebody signs.

        Args:
            name: The signer.
            file: The key's file, if the signer names one.
            enrolled: The public key that is enrolled for the name. Of several keys under one name, this one is taken.
            create: Whether to make and write a key if there is none.

        Raises:
            BadInput: There is no key, or the file is not a key.
            StorageFailure: A new key cannot be written.
        """
        file_name = f"{quote(name, safe='')}.pem"
        found = self._at(Path(file)) if file else self._filed_as(file_name)
        for key in found:
            if key.public.hex() == enrolled:
                return key
        if found:
            return found[0]
        if not create:
            raise self._missing(name, file)
        if file:
            return Key(Path(file), load_or_make_key(Path(file)))
        return self._new(file_name)

    def _at(self, path: Path) -> list[Key]:
        """List the keys at a path. One into the store's own folder of keys still finds a key that has been moved."""
        if os.path.realpath(path.parent) == os.path.realpath(self.store / KEYS):
            return self._filed_as(path.name)
        return _read(path)

    def _filed_as(self, file_name: str) -> list[Key]:
        """List the keys that are filed under a name, in the store and among this user's."""
        # A key that is being moved reaches its new place before it leaves the store, so this order cannot miss it.
        found = _read(self.store / KEYS / file_name)
        folder = self.folder
        if folder and os.access(folder, os.R_OK):
            namesakes = folder.glob(f"{file_name.removesuffix('.pem')}+*.pem")
            for path in (folder / file_name, *sorted(namesakes)):
                found += _read(path)
        return found

    def _new(self, file_name: str) -> Key:
        """Write a new key among this user's."""
        try:
            path = self.make_folder() / file_name
        except OSError as error:
            place = self.folder or "the configuration folder"
            advice = "Name a file with --key, or a folder with XDG_CONFIG_HOME."
            raise StorageFailure("unwritable", f"Cannot write a key in {place}: {error.strerror}. {advice}") from None
        return Key(path, load_or_make_key(path))

    def _missing(self, name: str, file: File | None) -> BadInput:
        if file:
            return BadInput("no-key", f"There is no key at {file}. Name it with --key.")
        place = self.folder or "this user's configuration folder"
        message = f"There is no key for {name} in {place}. Copy it there, or name it with --key."
        if os.access(self.store / MOVED_NOTE, os.F_OK):
            message += f" {self.store / MOVED_NOTE} says where the keys that were in the store went."
        return BadInput("no-key", message)


def _read(path: Path) -> list[Key]:
    """List the key in a file, or nothing if the file is absent or in a folder that is closed to this user."""
    try:
        return [Key(path, load_key(path))]
    except BadInput:
        if os.access(path, os.F_OK):
            raise
        return []


def load_or_make_key(path: Path) -> "Ed25519PrivateKey":
    """Read the key in a file. If there is no file, write a new key to it first."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    if not path.exists():
        pem = Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        try:
            create_once(path, lambda draft: draft.write_bytes(pem))
        except OSError as error:
            raise StorageFailure("unwritable", f"Cannot write the key {path}: {error.strerror}.") from None
    return load_key(path)


def load_key(path: Path) -> "Ed25519PrivateKey":
    """Read the key in a file.

    Raises:
        BadInput: The file cannot be read, or is not an unencrypted Ed25519 key in PEM.
    """
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        with path.open("rb") as stream:
            key = load_pem_private_key(stream.read(MAX_KEY_BYTES), None)
    except OSError as error:
        raise BadInput("no-key", f"Cannot read the key {path}: {error.strerror}. Name it with --key.") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BadInput("bad-key", f"{path} is not an unencrypted Ed25519 private key in PEM.")
    return key
