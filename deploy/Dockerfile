FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build && mkdir -m 1777 /scratch

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /scratch /tmp
COPY --from=build /src/bin/floegate /floegate
USER 65532:65532
WORKDIR /tmp
EXPOSE 8123 9000 9009
ENTRYPOINT ["/floegate"]
CMD ["serve"]
