"""Opens the vault that the settings name."""

from importlib.util import find_spec
from pathlib import Path

from unremember.model.errors import Misconfigured
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.vault.disk import DiskStorage
from unremember.vault.vault import Vault


def open_vault(settings: Settings, keyring: Keyring) -> Vault:
    """A folder is created if it is missing. A bucket must exist, and is first contacted when it is used."""
    scheme, is_url, rest = settings.vault.partition("://")
    if settings.vault and not is_url:
        return Vault(DiskStorage(Path(settings.vault).expanduser().absolute()), keyring)
    bucket, _, prefix = rest.partition("/")
    if scheme.lower() != "s3" or not bucket:
        raise Misconfigured("UNREMEMBER_VAULT must be a folder, or s3://bucket/prefix.")
    if find_spec("boto3") is None:
        raise Misconfigured("A vault in S3 needs boto3. Install the extra: pip install 'unremember[s3]'.")
    from unremember.vault.s3 import S3Storage

    return Vault(S3Storage(bucket, prefix.strip("/")), keyring)
