name: Nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
# Naming the shell turns on `pipefail`.
defaults:
  run:
    shell: bash
env:
  PHIZZ: ${{ github.workspace }}/bin/phizz
jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: dist/package archive
      - uses: actions/upload-artifact@v4
        with:
          name: archive
          path: archive

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        compiler: [engine, cranelift, llc-19]
        shard: [0, 1, 2, 3]
    env:
      COMPILER: ${{ matrix.compiler }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: archive
      - run: tar -xzf phizz-*.tar.gz --strip-components 1
      - if: matrix.compiler != 'engine'
        run: sudo apt-get update && sudo apt-get install -y llvm-19 qemu-user
      - uses: actions/cache/restore@v4
        with:
          path: report/corpus
          key: kept-${{ github.run_id }}
          restore-keys: kept-
      # The findings under known/ fail no job.
      - run: |
          mkdir -p known out
          if [ -d report/corpus ]; then mv report/corpus out/; fi
          "$PHIZZ" fuzz --compiler "$COMPILER" --seed "$GITHUB_RUN_NUMBER" --shard "$SHARD/4" \
            --time 1h --known known --out out --junit out/junit.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.compiler }}-${{ matrix.shard }}
          path: out

  report:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: downloads
      - run: |
          tar -xzf downloads/archive/phizz-*.tar.gz --strip-components 1
          mkdir -p known
          "$PHIZZ" report downloads --known known --out report
          cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
      - uses: actions/cache/save@v4
        with:
          path: report/corpus
          key: kept-${{ github.run_id }}

  proofs:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: archive
      - run: |
          tar -xzf phizz-*.tar.gz --strip-components 1
          "$PHIZZ" verify --exhaustive --shard "$SHARD/4"
          "$PHIZZ" verify --exhaustive --target sve
          "$PHIZZ" fuzz --prove --seed "$GITHUB_RUN_NUMBER" --shard "$SHARD/4" --time 30m --out out
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: proofs-${{ matrix.shard }}
          path: out

  faults:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: archive
      - name: Each planted fault is found
        run: |
          tar -xzf phizz-*.tar.gz --strip-components 1
          "$PHIZZ" faults --json | jq -r '.faults[] | .name + " " + .target' |
            while read -r fault target; do
              status=0
              "$PHIZZ" fuzz --plant "$fault" --target "$target" --seed "$GITHUB_RUN_NUMBER" \
                --time 20s --no-reduce > /dev/null || status=$?
              [ "$status" = 1 ] || { echo "::error::$fault was not found"; exit 1; }
            done

  guided:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        target: [x86_64, aarch64, sve, wave, regalloc, parser, loader, sve_decoder, wave_decoder]
    env:
      FUZZ_TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus
          key: corpus-${{ matrix.target }}-${{ github.run_id }}
          restore-keys: corpus-${{ matrix.target }}-
      - run: |
          rustup update stable && rustup default stable
          cargo install --locked cargo-fuzz
          mkdir -p "fuzz/corpus/$FUZZ_TARGET"
          cargo fuzz run -s none "$FUZZ_TARGET" "fuzz/corpus/$FUZZ_TARGET" corpus/seeds -- \
            -max_total_time=1800 -max_len=16384
          cargo fuzz cmin -s none "$FUZZ_TARGET"
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: fuzz/corpus
          key: corpus-${{ matrix.target }}-${{ github.run_id }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: guided-${{ matrix.target }}
          path: |
            fuzz/artifacts
            phizz-out
