"""Hiding what looks like a secret."""

import re

_SECRET_NAME = r"(?i)key|token|secret|passw|passphrase|pwd|credential|auth|cookie|private|dsn"
_SECRET_VALUE = r"://[^/\s:]*:[^@\s]+@|^(sk|pk|ghp|gho|hf|xox.)[-_]|^eyJ|^AKIA|-----BEGIN"
MASK = "••••••••"


def mask_secrets(env: dict[str, str]) -> dict[str, str]:
    """Hide the values whose name or shape suggests a secret."""
    return {
        name: MASK if re.search(_SECRET_NAME, name) or re.search(_SECRET_VALUE, value) else value
        for name, value in env.items()
    }
