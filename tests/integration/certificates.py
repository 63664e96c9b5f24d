"""Certificates for the servers and clients that the tests run on loopback."""

import datetime
import ipaddress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    """A certificate authority, whose own certificate is in `file`."""

    def __init__(self, directory: Path, name: str = "authority") -> None:
        self.directory, self.name, self.key = directory, name, ec.generate_private_key(ec.SECP256R1())
        self.file = directory / f"{name}.pem"
        self.file.write_bytes(self.sign(name, self.key, x509.BasicConstraints(ca=True, path_length=None)))

    def sign(self, name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (self.name, name))
        draft = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        return draft.add_extension(extension, critical=False).sign(self.key, hashes.SHA256()).public_bytes(PEM)

    def issue(self, name: str, host: str = "127.0.0.1") -> Path:
        """Returns a file with a certificate that is valid only for `host`, and its key."""
        key = ec.generate_private_key(ec.SECP256R1())
        valid_for = x509.IPAddress(ipaddress.ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
        file = self.directory / f"{name}.pem"
        file.write_bytes(
            self.sign(name, key, x509.SubjectAlternativeName([valid_for]))
            + key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return file
