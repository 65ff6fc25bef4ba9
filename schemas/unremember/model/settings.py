"""What an operator can set. Every field is read from an environment variable named UNREMEMBER_<FIELD>."""

from pathlib import Path

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from unremember.model.home import cache_folder, home_folder


class Settings(BaseSettings):
    # Deployment tools pass an unset variable on as an empty one.
    model_config = SettingsConfigDict(
        env_prefix="UNREMEMBER_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    kafka: str = Field("localhost:9092", description="Bootstrap servers.")
    kafka_options: dict[str, str] = Field(
        default_factory=dict, repr=False, description="librdkafka TLS and SASL properties, as a JSON object."
    )
    kafka_files: Path | None = Field(
        None, description="The only broker's log folder, where it can be read. A scrub then checks the files itself."
    )
    topic_prefix: str = Field(
        "", pattern=r"^[A-Za-z0-9._-]{0,64}$", description="Put before every topic, group and transactional id."
    )
    partitions: int = Field(4, ge=1, le=256, description="Partitions of each topic. Fixed once `init` has run.")
    postgres: str = Field("postgresql:///unremember", repr=False, description="A libpq connection string.")
    keyring: Path = Field(default_factory=lambda: home_folder() / "keyring.json", description="The keyring file.")
    vault: str = Field(
        default_factory=lambda: str(home_folder() / "vault"), description="A folder, or s3://bucket/prefix."
    )
    policy_file: Path | None = Field(None, description="A policy file that the janitor watches.")
    cache: Path = Field(default_factory=cache_folder, description="Where downloaded programs and models are kept.")

    embedder: str = Field(
        "Xenova/all-MiniLM-L6-v2",
        description="A Hugging Face repository or folder with an ONNX model, or the model's name at `embedder_url`.",
    )
    embedder_url: str | None = Field(None, description="An OpenAI-compatible endpoint, such as https://host/v1.")
    embedder_key: str | None = Field(None, repr=False, description="The API key for `embedder_url`.")

    host: str = Field("127.0.0.1", description="The address that the gateway listens on.")
    port: int = Field(8080, ge=0, le=65535, description="The gateway's port.")
    probe_port: int | None = Field(
        None, ge=1, le=65535, description="Where `worker --only` answers /healthz, /readyz and /metrics, on `host`."
    )
    search_cache_mb: int = Field(384, ge=0, description="Memory that a gateway may spend on searched scopes.")
    request_memory_mb: int = Field(
        256, ge=16, description="Memory that a gateway may spend on large requests at once. One tenant gets half."
    )
    rate_limit: float = Field(10_000, gt=0, description="Calls a second for each credential, at each gateway.")
    backlog_limit: int = Field(
        50_000, ge=1, description="New writes are refused while this many records wait in `memory` or in `commands`."
    )
    min_free_mb: int = Field(512, ge=0, description="New writes are refused while a watched disk has less room.")
    watched_disks: str = Field(
        "", description="Folders whose disks to watch, joined by `:`, besides `kafka_files` and the vault's."
    )

    scrub_every: float = Field(3600, gt=0, description="Seconds between scheduled scrubs.")
    backup_every: float | None = Field(None, gt=0, description="Seconds between scheduled backups. By default, none.")
    provider_erasure_days: float = Field(
        30, ge=0, description="How long the provider says deleted bytes may stay in files that we cannot see."
    )


def faults_of(error: ValidationError) -> str:
    """What is wrong, by the names of the variables."""
    return "; ".join(f"UNREMEMBER_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
