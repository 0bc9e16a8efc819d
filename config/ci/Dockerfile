# The stack that the nightly runs in. Put your ROCm or CUDA image here, pinned as name:tag@sha256:digest.
# Dependabot proposes newer ones. Its C library must be no older than that of the runner that built Owlet.
FROM python:3.13.7-slim-trixie

# Owlet reads the history with git.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/*

# Locking sets this to an empty file.
ARG CONSTRAINTS=/opt/stack/ci-constraints.txt

COPY requirements.txt ci-constraints.txt /opt/stack/
RUN python3 -m pip install --no-cache-dir --constraint "$CONSTRAINTS" --requirement /opt/stack/requirements.txt

# The upstream run's artifact. The folder is empty when there is none.
COPY wheels /opt/stack/wheels
RUN find /opt/stack/wheels -name '*.whl' -exec python3 -m pip install --no-cache-dir --constraint "$CONSTRAINTS" {} +
