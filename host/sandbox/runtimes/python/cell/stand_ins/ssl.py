"""Enough to prepare an HTTPS request. The host speaks TLS, and always checks the certificate."""

import enum

CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = 0, 1, 2
PROTOCOL_TLS, PROTOCOL_TLS_CLIENT = 2, 16


class Purpose(enum.Enum):
    SERVER_AUTH = enum.auto()
    CLIENT_AUTH = enum.auto()


class TLSVersion(enum.IntEnum):
    TLSv1_2 = 0x303
    TLSv1_3 = 0x304


class SSLError(OSError):
    pass


class SSLCertVerificationError(SSLError, ValueError):
    pass


CertificateError = SSLCertVerificationError


class SSLContext:
    """Accepts any configuration, which no connection uses."""

    check_hostname = True
    verify_mode = CERT_REQUIRED
    post_handshake_auth = None

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        pass

    def wrap_socket[S](self, sock: S, *_args: object, **_kwargs: object) -> S:
        vars(sock)["scheme"] = "https"
        return sock

    load_cert_chain = load_default_certs = load_verify_locations = __init__
    set_alpn_protocols = set_ciphers = __init__


create_default_context = _create_default_https_context = _create_unverified_context = SSLContext
