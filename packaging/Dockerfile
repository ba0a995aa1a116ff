# Untested: no Docker engine has built this. See docs/operations.md.
# The release must be the one that built the package.
ARG DEBIAN_RELEASE=12
FROM debian:${DEBIAN_RELEASE}-slim

COPY sluice_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/sluice_*.deb \
    && rm -rf /tmp/sluice_*.deb /var/lib/apt/lists/*

USER sluice
VOLUME /var/lib/sluice
EXPOSE 9324
ENV SLUICE_LISTEN=0.0.0.0:9324 SLUICE_DATA=/var/lib/sluice/data
ENTRYPOINT ["sluice"]
CMD ["serve"]
