"""A vault's bytes in an S3 bucket. The endpoint and keys come from the standard AWS_* variables."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os.path import commonprefix
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from unremember.model.errors import Misconfigured, Unavailable

# The defaults wait for minutes. Callers retry by themselves, and have to know of an outage soon.
_CONFIG = Config(connect_timeout=2, read_timeout=4, retries={"mode": "standard", "total_max_attempts": 2})
_DELETES_PER_REQUEST = 1000
# Up to this many neighbours are looked up singly, so that a small erasure never lists a large folder.
_FEW = 50
_BUSY = {"SlowDown", "InternalError", "ServiceUnavailable", "RequestTimeout", "OperationAborted"}
_BAD_SETTINGS = (
    exceptions.NoCredentialsError,
    exceptions.PartialCredentialsError,
    exceptions.ProfileNotFound,
    exceptions.ConfigParseError,
    exceptions.ParamValidationError,
    exceptions.SSLError,
    ValueError,
)


class S3Storage:
    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket = bucket
        self._top = f"{prefix}/" if prefix else ""
        with self._translated():
            self._client = boto3.Session().client("s3", config=_CONFIG)

    def write(self, path: str, data: bytes) -> None:
        # One request, never a multipart upload, so that an interrupted write leaves nothing behind.
        with self._translated():
            self._client.put_object(Bucket=self._bucket, Key=self._top + path, Body=data)

    def read(self, path: str) -> bytes | None:
        with self._translated():
            try:
                data: bytes = self._client.get_object(Bucket=self._bucket, Key=self._top + path)["Body"].read()
            except self._client.exceptions.NoSuchKey:
                return None
            return data

    def paths(self, prefix: str) -> list[str]:
        with self._translated():
            found = self._listed("list_objects_v2", ["Contents"], Prefix=self._top + prefix)
            return [item["Key"].removeprefix(self._top) for item in found]

    def remove(self, folder: str, paths: Collection[str]) -> None:
        keys = {self._top + path for path in paths}
        with self._translated():
            # A delete without a version id would only hide the object behind a marker.
            versions = [
                {"Key": item["Key"], "VersionId": item["VersionId"]}
                for prefix in _covering(keys)
                for item in self._listed("list_object_versions", ["Versions", "DeleteMarkers"], Prefix=prefix)
                if item["Key"] in keys
            ]
            for start in range(0, len(versions), _DELETES_PER_REQUEST):
                batch = {"Objects": versions[start : start + _DELETES_PER_REQUEST], "Quiet": True}
                # S3 answers 200 even if it kept some, as it does under an object lock.
                for kept in self._client.delete_objects(Bucket=self._bucket, Delete=batch).get("Errors", []):
                    if kept["Code"] not in ("NoSuchKey", "NoSuchVersion"):
                        raise self._outage(kept["Code"]) if kept["Code"] in _BUSY else self._refusal(kept["Code"])

    def folders(self) -> set[str]:
        with self._translated():
            # By versions, since a folder may hold nothing but old ones.
            found = self._listed("list_object_versions", ["CommonPrefixes"], Prefix=self._top, Delimiter="/")
            return {item["Prefix"].removeprefix(self._top).rstrip("/") for item in found}

    def _listed(self, operation: str, sections: list[str], **query: str) -> Iterator[dict[str, Any]]:
        for page in self._client.get_paginator(operation).paginate(Bucket=self._bucket, **query):
            for section in sections:
                yield from page.get(section, [])

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except exceptions.ClientError as error:
            code = error.response["Error"].get("Code", "no code")
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            passing = code in _BUSY or status == 429 or (status >= 500 and status != 501)
            raise (self._outage(code) if passing else self._refusal(code)) from None
        except _BAD_SETTINGS as error:
            raise self._refusal(type(error).__name__) from None
        except exceptions.BotoCoreError as error:
            raise self._outage(type(error).__name__) from None

    def _outage(self, cause: str) -> Unavailable:
        return Unavailable("vault", f"The vault's bucket {self._bucket} is not answering ({cause}). Try again.")

    def _refusal(self, cause: str) -> Misconfigured:
        return Misconfigured(
            f"Cannot use the vault's bucket {self._bucket} ({cause}). Check UNREMEMBER_VAULT and the AWS_* variables. "
            "The bucket must exist without an object lock, and let these keys read, write, list and delete versions."
        )


def _covering(keys: Collection[str]) -> Iterator[str]:
    """Prefixes whose listings together hold all of the keys."""
    by_parent = defaultdict(list)
    for key in keys:
        by_parent[key.rpartition("/")[0]].append(key)
    for neighbours in by_parent.values():
        yield from neighbours if len(neighbours) <= _FEW else [commonprefix(neighbours)]  # noqa: RUF071, keys are text
