# From the repository's root: docker build -f deploy/Dockerfile -t firstapply .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --bin firstapply && cp target/release/firstapply /firstapply

# It holds no Postgres, so it needs DATABASE_URL. tini reaps the helpers that a killed git leaves behind.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/firstapply --shell /usr/sbin/nologin firstapply
COPY --from=build /firstapply /usr/local/bin/firstapply
USER 10001:10001
ENV FIRSTAPPLY_LISTEN=0.0.0.0:3000 FIRSTAPPLY_DATA_DIR=/var/lib/firstapply
VOLUME /var/lib/firstapply
EXPOSE 3000
ENTRYPOINT ["tini", "--", "firstapply"]
CMD ["serve"]
