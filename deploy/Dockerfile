# From the repository's root: docker build -f deploy/Dockerfile -t hlx .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs -ldflags "-s -w -funcalign=16" -o /image/usr/local/bin/hlx ./cmd/hlx \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && mkdir -p /writable/tmp /writable/var/lib/hlx /writable/var/cache/hlx

# The binary is static and carries its own time zones.
FROM scratch
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /writable/ /
USER 65532:65532
# History is kept under the home folder, which would be / for a user that the image does not name.
ENV HOME=/var/lib/hlx XDG_CACHE_HOME=/var/cache
VOLUME ["/var/lib/hlx", "/var/cache/hlx"]
ENTRYPOINT ["/usr/local/bin/hlx"]
CMD ["daemon", "--config", "/etc/hlx/hlx.yaml"]
