# One image for every process. Build it from the top folder: docker build -f deploy/Dockerfile -t unremember .
FROM python:3.11-slim AS build

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 UNREMEMBER_CACHE=/opt/unremember/cache
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY schemas schemas
COPY streams streams
COPY consumers consumers
COPY deploy/unremember deploy/unremember
RUN python -m venv /opt/unremember/venv \
 && /opt/unremember/venv/bin/pip install --constraint constraints.txt ".[s3]"

# The models go inside, so that no running process needs the internet.
ARG UNREMEMBER_EMBEDDER=Xenova/all-MiniLM-L6-v2
RUN /opt/unremember/venv/bin/python -c "from unremember.engine.reading import install_models; \
from unremember.model.settings import Settings; install_models(Settings())" \
 && chmod -R a+rX /opt/unremember/cache

FROM python:3.11-slim

# A new volume takes its owner from these folders. The user's number is also that of Apache Kafka's image.
RUN useradd --uid 1000 --no-create-home --home-dir /tmp unremember \
 && install -d -o 1000 -g 1000 -m 700 /var/lib/unremember/keys /var/lib/unremember/vault
COPY --from=build /opt/unremember /opt/unremember

ARG UNREMEMBER_EMBEDDER=Xenova/all-MiniLM-L6-v2
ENV PATH=/opt/unremember/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HF_HUB_OFFLINE=1 \
    UNREMEMBER_EMBEDDER=$UNREMEMBER_EMBEDDER \
    UNREMEMBER_CACHE=/opt/unremember/cache \
    UNREMEMBER_KEYRING=/var/lib/unremember/keys/keyring.json \
    UNREMEMBER_VAULT=/var/lib/unremember/vault \
    UNREMEMBER_HOST=0.0.0.0
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["unremember"]
CMD ["serve"]
