"""A server as it would be exposed: keys, TLS and encryption at rest."""

import base64
import datetime
import functools
import hashlib
import ipaddress
import json
import os
import signal
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from harness.queues import wait_for
from harness.server import Server

SECRET = "a-secret-for-tests-only"
PARTNER_ACCOUNT = "111122223333"

# "test" is the key that every client has unless a test says otherwise.
KEYS = {
    "test": {"manage": ["*"]},
    "sender": {"send": ["ours-*"]},
    "receiver": {"receive": ["ours-*"]},
    "manager": {"manage": ["ours-*"]},
    "stranger": {"manage": ["theirs-*", "ours"]},
    "partner": {"account": PARTNER_ACCOUNT},
}

# The keys with limited grants, and which of them hold each permission on ours-*.
HOLDERS = {
    "inspect": {"sender", "receiver", "manager"},
    "send": {"sender", "manager"},
    "receive": {"receiver", "manager"},
    "manage": {"manager"},
}
CALLERS = ["stranger", "partner", "sender", "receiver", "manager"]

TENANT_KEYS = {
    "acme": {"manage": ["ours-*~acme/*"]},
    "rival": {"manage": ["ours-*~rival/*"]},
    "acme-viewer": {"view": ["ours-*~acme/*"]},
    "viewer": {"view": ["*"]},
}


def private_pem(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


@functools.cache
def api_key(_key_id):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def public_key(key_id, encoding):
    return api_key(key_id).public_key().public_bytes(encoding, serialization.PublicFormat.SubjectPublicKeyInfo)


def fingerprint(key_id):
    return hashlib.md5(public_key(key_id, serialization.Encoding.DER)).digest().hex(":")


def key_entry(key_id, **members):
    pem = public_key(key_id, serialization.Encoding.PEM).decode()
    members = {"id": key_id, "secret": SECRET, "oci_public_key": pem, **members}
    return "[[keys]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in members.items())


def master_key_line(name="default"):
    return f"{name} {base64.b64encode(os.urandom(32)).decode()}\n"


def write_certificate(directory):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=Sluice tests")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), True)
        .sign(key, hashes.SHA256())
    )
    (directory / "cert.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    (directory / "key.pem").write_text(private_pem(key))


class GuardedServer(Server):
    def __init__(self, directory, *flags):
        files = ["--config", "sluice.toml", "--tls-cert", "cert.pem", "--tls-key", "key.pem"]
        super().__init__(directory, *files, "--master-key-file", "master.keys", "--stomp-listen", "127.0.0.1:0", *flags)
        self.certificate = str(self.directory / "cert.pem")
        self.master_keys = self.directory / "master.keys"
        self.master_keys.write_text(master_key_line())
        write_certificate(self.directory)
        self.write_keys(KEYS)

    @property
    def url(self):
        return f"https://127.0.0.1:{self.port}"

    def tls(self):
        return ssl.create_default_context(cafile=self.certificate)

    def write_keys(self, keys):
        (self.directory / "sluice.toml").write_text("\n".join(key_entry(name, **rest) for name, rest in keys.items()))

    def reload(self):
        """Sends SIGHUP, and gives what the server then logs."""
        logged = len(self.output)
        self.process.send_signal(signal.SIGHUP)
        return wait_for(lambda: "eloaded" in (said := self.output[logged:]) and said)


def tenanted_server(directory):
    server = GuardedServer(directory)
    server.write_keys(KEYS | TENANT_KEYS)
    return server
