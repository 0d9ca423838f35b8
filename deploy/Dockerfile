# This image has not been built by the project. Build it in the folder that `cargo xtask package` writes:
#   docker build -t toolbooth .
#   docker run --stop-timeout 620 -p 127.0.0.1:8787:8787 -v toolbooth:/data toolbooth
# The base needs a C library at least as new as that of the machine that made the package.
FROM debian:trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --system --uid 10001 toolbooth \
  && install --directory --owner toolbooth --mode 700 /data
COPY . /opt/toolbooth
ENV PATH=/opt/toolbooth:$PATH TOOLBOOTH_LISTEN=0.0.0.0:8787
USER toolbooth
VOLUME /data
EXPOSE 8787
ENTRYPOINT ["toolbooth-server"]
CMD ["serve", "--data", "/data"]
