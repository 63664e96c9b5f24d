# Run ./run pack first.
FROM debian:12-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates tzdata && rm -r /var/lib/apt/lists/*
COPY dist /opt/page-views
# Without this, the packed OpenSSL would look for certificate authorities at a path on the build machine.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 10001:10001
ENTRYPOINT ["/opt/page-views/bin/page_views"]
