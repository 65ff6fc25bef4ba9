"""A real S3 server for tests: SeaweedFS from conda-forge, on loopback only."""

import asyncio
import fcntl
import json
import os
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import boto3
import rattler
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from unremember.model.home import cache_folder

VERSION = "4.18"
LOOPBACK = "127.0.0.1"
_PARTS = ("master", "volume", "filer", "s3")


@dataclass(frozen=True)
class S3Server:
    port: int
    secret: str

    @property
    def environment(self):
        """AWS_* variables with which boto3 reaches this server and nothing else."""
        return {
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self.port}",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": LOOPBACK,
        }

    def use(self, monkeypatch):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def client(self):
        return boto3.Session("tests", self.secret, region_name="us-east-1").client(
            "s3",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            config=Config(retries={"total_max_attempts": 1}, proxies={}, defaults_mode="legacy"),
        )

    def new_bucket(self, *, versioned=True, **options):
        name, client = f"vault-{secrets.token_hex(4)}", self.client()
        client.create_bucket(Bucket=name, **options)
        if versioned:
            client.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        return name

    def versions(self, bucket):
        """Every version and delete marker that the bucket holds."""
        pages = self.client().get_paginator("list_object_versions").paginate(Bucket=bucket)
        return [item for page in pages for item in page.get("Versions", []) + page.get("DeleteMarkers", [])]


def _installed():
    prefix = cache_folder() / f"seaweedfs-{VERSION}"
    prefix.mkdir(parents=True, exist_ok=True)

    async def install():
        records = await rattler.solve(
            ["conda-forge"], [f"seaweedfs =={VERSION}"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, target_prefix=prefix, show_progress=False)

    with open(f"{prefix}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            asyncio.run(install())
            (prefix / "installed").touch()
    return prefix / "bin" / "weed"


def _free_ports(names):
    with ExitStack() as held:
        return {name: held.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for name in names}


@contextmanager
def running_s3(folder):
    """Serve S3 from this folder until the block ends."""
    weed = _installed()
    ports = _free_ports(f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc"))
    server = S3Server(ports["s3.port"], secrets.token_hex(16))
    identity = {
        "name": "tests",
        "credentials": [{"accessKey": "tests", "secretKey": server.secret}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = ports | {
        "dir": ".",
        "ip": LOOPBACK,
        "ip.bind": LOOPBACK,
        "master.telemetry": "false",
        "master.raftHashicorp": "true",
        "master.electionTimeout": "1s",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 500,
        "volume.minFreeSpace": "10MiB",
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.ip.bind": LOOPBACK,
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    command = [weed, "server", *(f"-{name}={value}" for name, value in options.items())]
    with open(folder / "weed.log", "wb") as log:
        process = subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, stdout=log, stderr=log)
    try:
        _wait_until_it_stores(server, process, folder)
        yield server
    finally:
        process.kill()
        process.wait()
        for part in _PARTS:  # No option moves these sockets.
            Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)


def _wait_until_it_stores(server, process, folder):
    deadline, client = time.monotonic() + 120, server.client()
    while process.poll() is None and time.monotonic() < deadline:
        try:
            # For its first 15 seconds, SeaweedFS finds room for one bucket and stalls the writes to any other.
            for _ in range(2):
                client.put_object(Bucket=server.new_bucket(), Key="ready", Body=b"ready")
            return
        except (BotoCoreError, ClientError):
            time.sleep(0.1)
    raise RuntimeError(f"SeaweedFS did not start:\n{(folder / 'weed.log').read_text()[-3000:]}")
