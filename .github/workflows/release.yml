name: Release

on:
  push:
    tags: ["v*.*.*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # Debian's C library is older than the runner's, so the binary runs on more systems.
        include:
          - { runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { runner: macos-26 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo build --release --locked
      - name: Check that the tag is the version
        run: test "$(target/release/firstapply --version)" = "firstapply ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          archive=firstapply-$(uname -s)-$(uname -m).tar.gz
          tar --create --gzip --file "$archive" LICENSE README.md -C target/release firstapply
          shasum --algorithm 256 "$archive" >"$archive.sha256"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: firstapply-*.tar.gz*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Push the image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker build --file deploy/Dockerfile --tag "$image" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$image"
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
