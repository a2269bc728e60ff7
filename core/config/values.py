"""Single values as people type them, in the config file, a variable or a flag. Each raises ValueError."""

import re


def parse_bool(text: str) -> bool:
    if text.lower() in ("true", "yes", "on", "1", "t", "y"):
        return True
    if text.lower() in ("false", "no", "off", "0", "f", "n"):
        return False
    raise ValueError(f"{text!r} is neither true nor false")


def parse_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise ValueError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def parse_size(text: str) -> int:
    size = re.fullmatch(r"(?i)([0-9]{1,15}(?:\.[0-9]+)?) ?([kmgt]?)i?b?", text)
    if not size:
        raise ValueError(f"{text!r} is not a size; write it like 500MB or 2GB")
    return int(float(size[1]) * 1024 ** " kmgt".index(size[2].lower() or " "))


def parse_socket(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+@-]{0,63}", text, re.ASCII):
        raise ValueError(f"{text!r} is not a socket name; use up to 64 letters, digits, '.', '_' and '-'")
    return text


def parse_url(text: str) -> str:
    """The URL is a secret, so the error does not repeat it."""
    if text and not re.fullmatch(r"(?i)https?://(?![/?#])[!#-\[\]-~]{1,2000}", text, re.ASCII):
        raise ValueError("not a URL; begin it with https:// or http://, and percent-encode spaces and quotes")
    return text


def parse_host_name(text: str) -> str:
    if text == "local" or not re.fullmatch(r"[a-zA-Z0-9][\w.-]{0,127}", text, re.ASCII):
        raise ValueError(
            f"{text!r} cannot name a host; use letters, digits, '.', '_' and '-', and not 'local'"
        )
    return text


def parse_variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII):
        raise ValueError(f"{text!r} is not a variable's name; use letters, digits and '_'")
    return text


def parse_file_name(text: str) -> str:
    if any(part in ("", ".", "..") for part in text.split("/")):
        raise ValueError(f"{text!r} must be a plain path inside the files folder")
    return text


def parse_regex(text: str) -> str:
    """Accepts what Go's regexes have and Python's lack: POSIX classes, `\\x{…}`, `\\z`, `(?<name>`."""
    posix = {
        "alpha": "a-zA-Z",
        "digit": "0-9",
        "alnum": "a-zA-Z0-9",
        "upper": "A-Z",
        "lower": "a-z",
        "space": r"\s",
        "blank": r" \t",
        "word": r"\w",
        "xdigit": "0-9a-fA-F",
        "punct": r"!-/:-@\[-`{-~",
    }

    def translate(found: re.Match[str]) -> str:
        if found["quoted"] is not None:
            return re.escape(found["quoted"])
        if found["code"]:
            return f"\\U{int(found['code'], 16):08x}"
        return posix.get(found["posix"]) or {"\\z": "\\Z", "(?<": "(?P<"}.get(found[0], found[0])

    go_syntax = (
        r"\\Q(?P<quoted>.*?)\\E|\\x\{(?P<code>[0-9a-fA-F]{1,6})\}|\\.|\[:(?P<posix>\w+):\]|\(\?<(?=\w)"
    )
    pattern = re.sub(go_syntax, translate, text)
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{text!r} is not a valid regex ({error})") from None
    return pattern
