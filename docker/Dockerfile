# Two images: `sandbox`, in which reporters' code runs, and `service`, which is every reprobot process.
# They share a base because a worker mounts its own interpreters into sandboxes, where these need the same libraries.
# The base is Debian 12 or newer, or Ubuntu 24.04 or newer.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS sandbox
# python3 brings the libraries that the standard library links to. The rest is what wheels expect of a system.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates fontconfig libgl1 libglib2.0-0 libgomp1 libstdc++6 netbase python3 tzdata \
    && rm -rf /var/lib/apt/lists/*

FROM sandbox AS build
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-venv
ENV PATH=/opt/reprobot/bin:$PATH \
    PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    PIP_NO_CACHE_DIR=1
ARG PIP_INDEX_URL=https://pypi.org/simple
ARG PIP_FIND_LINKS=
# The service only matches text with torch, and the main index's build brings 3 GB of CUDA libraries.
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
WORKDIR /source
COPY requirements.lock ./
RUN python3 -m venv /opt/reprobot \
    && if [ "$TORCH_INDEX_URL" != off ]; then \
        pip install --no-deps --index-url "$TORCH_INDEX_URL" --constraint requirements.lock torch; \
    fi \
    && pip install --requirement requirements.lock
# Offered to runs besides the base's own Python. uv takes them from GitHub, or from the mirror.
ARG PYTHONS="3.8 3.9 3.10 3.11 3.12 3.13 3.14"
ARG UV_PYTHON_INSTALL_MIRROR=https://github.com/astral-sh/python-build-standalone/releases/download
RUN mkdir /opt/pythons \
    && if [ "$PYTHONS" != none ]; then \
        uv python install --no-bin --compile-bytecode --install-dir /opt/pythons $PYTHONS; \
    fi
COPY . ./
# A prefix of its own keeps the dependencies' layer unchanged when only the code changes.
RUN pip install --no-deps --prefix /installed . \
    && install docker/health.py /installed/bin/reprobot-health \
    && chmod -R a+rX /installed

FROM sandbox AS service
# git reads the repositories of REPROBOT_REPOSITORIES.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it covers.
RUN groupadd --gid 10001 reprobot \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/reprobot --no-create-home reprobot \
    && install -d -o reprobot -g reprobot /var/lib/reprobot /var/cache/reprobot
COPY --from=build /opt/pythons /opt/pythons
COPY --from=build /opt/reprobot /opt/reprobot
COPY --from=build /installed /opt/reprobot
ENV PATH=/opt/reprobot/bin:$PATH \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    HF_HOME=/var/cache/reprobot/huggingface \
    REPROBOT_DATA_DIR=/var/lib/reprobot \
    REPROBOT_CACHE_DIR=/var/cache/reprobot \
    REPROBOT_PYTHON_DIRS=/opt/pythons \
    REPROBOT_SANDBOX=docker
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["reprobot"]
CMD ["serve", "--host", "0.0.0.0"]
