#!/bin/bash
# Builds the fuzz targets that need no Z3 into $OUT, each with its seeds.
set -euo pipefail
cd "$SRC/phizz"
# Link-time optimisation would be done again for each target.
CARGO_PROFILE_RELEASE_LTO=off cargo fuzz build --release --sanitizer "${SANITIZER:-address}"
built=${CARGO_TARGET_DIR:-target}/$(rustc --print host-tuple)/release
for target in x86_64 aarch64 sve wave regalloc parser; do
    cp "$built/$target" "$OUT"
    zip -jq "$OUT/${target}_seed_corpus.zip" corpus/seeds/*.ll
    printf '[libfuzzer]\nmax_len = 16384\n' >"$OUT/$target.options"
done
cp "$built"/{loader,sve_decoder,wave_decoder} "$OUT"
