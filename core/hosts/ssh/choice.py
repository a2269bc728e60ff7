"""Which logins asyncssh can make just as ssh would. All others are left to the user's own `ssh`.

This is settled before the host is reached, so that the wrong choice never costs a failed login or a second push.
"""

import contextlib
import os
import shutil
import sys

import anyio

from agentfactory.core.hosts.ssh.child import Child
from agentfactory.core.hosts.ssh.dialogue import Dialogue
from agentfactory.core.hosts.ssh.identities import Identities
from agentfactory.core.hosts.ssh.known_keys import KnownKeys
from agentfactory.core.hosts.ssh.options import Options

_FOLLOWED = """
    host hostname user port addressfamily connecttimeout proxycommand proxyjump setenv ciphers kexalgorithms macs
    identityfile identitiesonly identityagent batchmode numberofpasswordprompts preferredauthentications
    pubkeyauthentication passwordauthentication kbdinteractiveauthentication challengeresponseauthentication
    hostkeyalias stricthostkeychecking userknownhostsfile globalknownhostsfile hashknownhosts
"""
_OF_NO_ACCOUNT = """
    canonicaldomains canonicalizefallbacklocal canonicalizehostname canonicalizemaxdots canonicalizepermittedcnames
    controlmaster controlpath controlpersist compression connectionattempts ipqos tcpkeepalive serveraliveinterval
    serveralivecountmax updatehostkeys visualhostkey fingerprinthash loglevel logverbose syslogfacility
    ignoreunknown tag addkeystoagent usekeychain applemultipath warnweakcrypto channeltimeout escapechar
    enableescapecommandline obscurekeystroketiming requesttty sessiontype stdinnull forkafterauthentication
    gssapiauthentication gssapikeyexchange gssapikexalgorithms gssapidelegatecredentials gssapitrustdns
    sendenv forwardagent forwardx11 forwardx11trusted forwardx11timeout xauthlocation localforward remoteforward
    dynamicforward clearallforwardings exitonforwardfailure gatewayports permitremoteopen streamlocalbindmask
    streamlocalbindunlink tunnel tunneldevice remotecommand localcommand permitlocalcommand
"""
_UNDERSTOOD = frozenset((_FOLLOWED + _OF_NO_ACCOUNT).split())


def _has_keychain() -> bool:
    return sys.platform == "darwin"


async def _has_kerberos_ticket(dialogue: Dialogue) -> bool:
    environment = dialogue.environment
    if not (klist := shutil.which("klist", path=environment.get("PATH"))):
        return "KRB5CCNAME" in environment or os.path.exists(f"/tmp/krb5cc_{os.getuid()}")
    with contextlib.closing(await Child(lambda _: None).start([klist, "-s"], environment)) as child:
        return await child.finished() == 0


async def needs_openssh(options: Options, identities: Identities, dialogue: Dialogue) -> bool:
    if options.changed - _UNDERSTOOD or dialogue.askpass or identities.has_others:
        return True
    if identities.locked and (_has_keychain() or options.is_on("addkeystoagent")):
        return True
    # asyncssh must hang up to ask about a new key, and a proxy that is run twice may want two sign-ins.
    if options.proxy and (await anyio.to_thread.run_sync(KnownKeys, options)).may_ask:
        return True
    uses_kerberos = options.is_on("gssapiauthentication") or options.is_on("gssapikeyexchange")
    return uses_kerberos and await _has_kerberos_ticket(dialogue)
