FROM gcr.io/oss-fuzz-base/base-builder-rust
RUN apt-get update && apt-get install -y cmake libclang-dev pkg-config zip
# The image's own nightly may be older than phizz needs.
RUN rustup toolchain install nightly --component rust-src
ENV RUSTUP_TOOLCHAIN=nightly
COPY . $SRC/phizz
WORKDIR $SRC/phizz
COPY .clusterfuzzlite/build.sh $SRC/
