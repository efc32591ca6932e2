# Workers for Dataflow, Flink and Dask, with or without a GPU. From the repository's root:
#   docker build -f pairsift/runners/Dockerfile -t IMAGE .
# Python and Beam must be the driver's releases, and pairsift the driver's commit.
ARG PYTHON=3.11
ARG BEAM=2.79.0
FROM apache/beam_python${PYTHON}_sdk:${BEAM} AS beam

FROM python:${PYTHON}-slim
ARG BEAM
COPY pyproject.toml setup.py README.md LICENSE /src/
COPY pairsift /src/pairsift
# torch's wheel brings the CUDA libraries. The driver comes from the host.
RUN pip install --no-cache-dir "apache-beam==${BEAM}" "/src[aws,dask,gcp]"

# Dataflow mounts the GPU's driver under /usr/local/nvidia. Worker threads fill the cores.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 OPENBLAS_NUM_THREADS=1

# So that no worker has to download the encoder.
ARG ENCODER=sentence-transformers/LaBSE
RUN python -c "from pairsift.models.encoder.files import fetch; fetch('${ENCODER}')"

COPY --from=beam /opt/apache/beam /opt/apache/beam
ENTRYPOINT ["/opt/apache/beam/boot"]
