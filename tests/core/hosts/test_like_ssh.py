"""On each config, af gets in exactly where `ssh box true` does, with one login and no more failed tries."""

import contextlib
import os
import shutil

import pytest

from agentfactory.core.hosts.ssh import choice
from agentfactory.core.model.errors import UnreachableError
from tests.support.logins import agent, client_of, proxy, reaches, run, script
from tests.support.remote import SSH, USER, needs_openssh, new_key

pytestmark = needs_openssh

OWN, OPENSSH, NEITHER = "asyncssh", "openssh", None
# Lines that go before a config which works. Nothing listens on port 1, so with `CLOSED` only a proxy gets through.
CLOSED = "Port 1\nHostKeyAlias [127.0.0.1]:{port}\n"
GATE = "\nHost gate\nHostName 127.0.0.1\nPort {port}\nIdentityFile {key}\nUserKnownHostsFile {known}\n"
CONFIGS = {
    "plain": ("", OWN),
    "proxy in ~": (CLOSED + "ProxyCommand ~/bin/proxy %h {port}", OWN),
    "proxy in $HOME": ("ProxyCommand $HOME/bin/proxy %h %p 2>/dev/null", OWN),
    "proxy with $()": (CLOSED + "ProxyCommand ~/bin/proxy $(echo %h) $((100 %% 100 + {port}))", OWN),
    "proxy with ${}": ("ProxyCommand sh -c '~/bin/proxy ${{B:-%h}} %p'", OWN),
    "proxy that is ssh": ("Host box\nProxyCommand ssh -F {config} -W %h:%p gate" + GATE, OWN),
    "proxy that fails": ("ProxyCommand false", NEITHER),
    "proxy before jump": ("Host box\nProxyCommand ~/bin/proxy %h %p\nHost *\nProxyJump 127.0.0.1:1", OWN),
    "jump before proxy": ("Host box\nProxyJump gate\nProxyCommand false" + GATE, OWN),
    "no proxy": ("Host box\nProxyCommand none\nHost *\nProxyCommand false", OWN),
    "no jump": ("Host box\nProxyJump none\nHost *\nProxyJump 127.0.0.1:1", OWN),
    "jump with %r": ("Host box\nProxyJump %r@gate" + GATE, OWN),
    "two jumps": ("Host box\nProxyJump gate,ssh://{user}@gate:{port}" + GATE, OWN),
    "jump that needs ssh": ("Host box\nProxyJump gate" + GATE + "BindAddress 127.0.0.1", OPENSSH),
    "match exec": ('Match exec "test %n = other"\nPort 1', OWN),
    "match exec that holds": ('Match exec "test %n = box"\nPort 1', NEITHER),
    "match final": ("Match final host 127.0.0.1\nCompression yes", OWN),
    # These two are errors before OpenSSH 9.4 and 10.0.
    "match localnetwork": ("Match localnetwork 192.0.2.0/32\nPort 1", OWN),
    "match sessiontype": ("Match sessiontype shell\nPort 1", OWN),
    "remote command elsewhere": ("Host other\nRemoteCommand cd ${{X}}", OWN),
    "no timeout": ("ConnectTimeout none", OWN),
    "latin-1": ("# caf\xe9", OWN),
    "ignored unknown": ("IgnoreUnknown UseKeychain\nUseKeychain yes\nAddKeysToAgent yes", OWN),
    "unknown": ("NoSuchOption yes", NEITHER),
    "include": ("Include {root}/none/*", OWN),
    "dead master": ("ControlMaster no\nControlPath {root}/%C", OWN),
    "key with tokens": ('IdentityFile "${{HOME}}/key for %r"', OWN),
    "no keys": ("PubkeyAuthentication no", NEITHER),
    "passwords only": ("PreferredAuthentications password", NEITHER),
    "ciphers": ("Ciphers aes256-ctr\nMACs hmac-sha2-512\nKexAlgorithms ecdh-sha2-nistp384", OWN),
    "a cipher that the host lacks": ("Ciphers aes128-cbc", NEITHER),
    "old algorithms": ("HostKeyAlgorithms +ssh-rsa\nPubkeyAcceptedAlgorithms +ssh-rsa", OPENSSH),
    "missing certificate": ("CertificateFile {root}/missing", OPENSSH),
    "pkcs11": ("PKCS11Provider {root}/missing.so", OPENSSH),
    "known hosts command": ("UserKnownHostsFile none\nKnownHostsCommand /bin/cat {known}", OPENSSH),
    "known hosts with a space": ('UserKnownHostsFile "{root}/no such" {known}', OWN),
    "no checks": ("StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR", OWN),
    "no checks on localhost": ("NoHostAuthenticationForLocalhost yes\nUserKnownHostsFile none", OPENSSH),
    "revoked keys": ("RevokedHostKeys {root}/host.pub", NEITHER),
    "batch mode": ("BatchMode yes\nAddressFamily inet\nRequestTTY force", OWN),
}


@pytest.fixture
def client():
    return "asyncssh"


@pytest.fixture
def compare(sandbox, remote, rig_on):
    async def both(lines, expected, *, may_be_too_new=False):
        facts = {"port": remote.port, "root": remote.root, "config": remote.ssh_config, "user": USER}
        lines = lines.format(**facts, key=remote.identity, known=remote.known_hosts)
        remote.ssh_config.write_bytes(f"{lines}\n{remote.ssh_config.read_text()}".encode("latin-1"))
        ssh = run(SSH, "-F", remote.ssh_config, "box", "true")
        if may_be_too_new and "Unsupported Match" in ssh.stderr:
            expected = NEITHER
        assert (ssh.returncode == 0) == bool(expected), ssh.stderr
        logins, failures = remote.authentications, remote.log.read_text().count("Failed ")
        rig, found = await rig_on(remote), NEITHER
        with contextlib.nullcontext() if expected else pytest.raises(UnreachableError):
            found = await reaches(rig) and client_of(rig)
        assert (found, remote.authentications) == (expected, 2 * logins)
        assert remote.log.read_text().count("Failed ") <= 2 * failures

    return both


@pytest.fixture
def remote(add_remote):
    return add_remote("box", sshd_options=["LogLevel VERBOSE"])


@pytest.mark.parametrize("name", CONFIGS)
async def test_configs(sandbox, remote, compare, name):
    proxy(sandbox)
    (remote.root / "host.pub").write_text(remote.host_key)
    if name == "key with tokens":
        remote.identity.rename(sandbox.home / f"key for {USER}")
    await compare(*CONFIGS[name], may_be_too_new=name.startswith("match"))


@pytest.mark.parametrize(
    "lines", ["", "IdentitiesOnly yes", "IdentityAgent $SOCK", "IdentityAgent {root}/agent", "unnamed"]
)
async def test_the_eighth_key_in_the_agent(remote, compare, monkeypatch, lines):
    others = [remote.root / f"other-{number}" for number in range(7 if lines != "unnamed" else 2)]
    for each in others:
        new_key(each)
    monkeypatch.setenv("SOCK" if "IdentityAgent" in lines else "SSH_AUTH_SOCK", str(remote.root / "agent"))
    with agent(remote.root / "agent", *others, remote.identity):
        remote.identity.unlink()
        if lines == "unnamed":  # the key that the config names is the wrong one
            lines = f"IdentityFile {others[1]}"
        else:
            shutil.copy(remote.root / "authorized_keys", f"{remote.identity}.pub")
        await compare(lines, OWN)


def certify(remote, key, *flags):
    """Signs the public half of a key, and returns the public key of the authority."""
    authority = new_key(remote.root / "authority")
    key.with_suffix(".pub").write_text(run("ssh-keygen", "-yf", key).stdout)
    run("ssh-keygen", "-s", remote.root / "authority", "-I", "id", *flags, f"{key}.pub", check=True)
    return authority


async def test_a_certificate_whose_key_is_in_the_agent(remote, compare, monkeypatch):
    (remote.root / "authorized_keys").write_text(
        f"cert-authority {certify(remote, remote.identity, '-n', USER)}"
    )
    os.rename(f"{remote.identity}-cert.pub", remote.root / "certificate")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(remote.root / "agent"))
    with agent(remote.root / "agent", remote.identity):
        remote.identity.unlink()
        await compare("CertificateFile {root}/certificate", OPENSSH)


@pytest.mark.parametrize("is_known", [True, False])
async def test_a_host_with_a_certificate(remote, compare, is_known):
    authority = certify(remote, remote.root / "host_key", "-h", "-n", "127.0.0.1")
    with open(remote.root / "sshd_config", "a") as config:
        config.write(f"HostCertificate {remote.root}/host_key-cert.pub\n")
    remote.known_hosts.write_text(f"@cert-authority * {authority}" if is_known else "")
    await compare(
        "StrictHostKeyChecking accept-new\nUserKnownHostsFile /dev/null {known}", OWN if is_known else OPENSSH
    )


@pytest.mark.parametrize("setting", [{"SSH_ASKPASS_REQUIRE": "force"}, {"DISPLAY": ":none"}])
async def test_the_users_askpass(remote, compare, monkeypatch, setting):
    (remote.root / "authorized_keys").write_text(new_key(remote.identity, "sesame"))
    askpass = script(remote.root / "askpass", 'case $1 in "Enter passphrase for key"*) echo sesame;; esac')
    for name, value in (setting | {"SSH_ASKPASS": str(askpass)}).items():
        monkeypatch.setenv(name, value)
    await compare("", OPENSSH)


async def test_a_security_key_is_left_to_ssh(remote, compare):
    public = "AAAAGnNrLXNzaC1lZDI1NTE5QG9wZW5zc2guY29tAAAAI" + "A" * 43 + "AAAABHNzaDo="
    (remote.root / "token.pub").write_text(f"sk-ssh-ed25519@openssh.com {public}\n")
    await compare("IdentityFile {key}\nIdentityFile {root}/token", OPENSSH)


async def test_a_locked_key_is_left_to_ssh_where_there_is_a_keychain(remote, compare, monkeypatch):
    monkeypatch.setattr(choice, "_has_keychain", lambda: True)
    new_key(remote.root / "locked", "sesame")
    await compare("IdentityFile {key}\nIdentityFile {root}/locked", OPENSSH)


@pytest.mark.parametrize(("klist", "expected"), [("true", OPENSSH), ("false", OWN)])
async def test_kerberos_is_left_to_ssh_while_there_is_a_ticket(
    sandbox, compare, monkeypatch, klist, expected
):
    if "gssapiauthentication" not in run(SSH, "-GF", os.devnull, "box").stdout:
        pytest.skip("needs an ssh with Kerberos")
    monkeypatch.setenv("PATH", f"{script(sandbox.home / 'bin/klist', klist).parent}:{os.environ['PATH']}")
    await compare("GSSAPIAuthentication yes", expected)
