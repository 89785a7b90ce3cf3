"""Finding passwords on command lines, where the program determines which argument is one."""

import re
from collections.abc import Iterator

from kb.detection.names import Sensitivity
from kb.detection.values import Span, is_secret, is_unlabelled_password

_SECRET = r"""(?P<secret>[^\s"'`]{6,200})"""
_ARGUMENT = r"""["']?""" + _SECRET
_OPTION = re.compile(rf" -(?=(?P<option>[pPwka] ?|U ?[^\s%]{{1,60}}%){_ARGUMENT})")
# For each option, the programs whose password it gives. `mysql -p shop` names a database, and prompts for the password.
_PROGRAMS = {
    option: re.compile(rf"(?<![A-Za-z])(?:{programs})(?: [^\n|;]*)?\Z")
    for option, programs in {
        "p": r"mysql\w*|mariadb[\w-]*|sshpass|mongo\w*|7za?|rar|unrar",
        "p ": r"sshpass|login|mongo\w*",
        "P": r"sqlcmd|bcp",
        "P ": r"sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_\w+",
        "w ": r"ldap\w+",
        "k ": r"openssl",
        "a ": r"redis-cli",
        "U": r"smbclient|rpcclient",
    }.items()
}
_WINDOW = 200  # characters read before an option
_USER_OPTION = re.compile(r""" -(?:u|a|-user|-auth) ?["']?[^\s:]{1,100}(?::| -p )""" + _ARGUMENT)
_CURL = re.compile(r"curl(?: [^\n|;]*)?\Z")
# Each pattern is run only on text that has its keyword, since `in` is faster than `re`.
_STATEMENTS = [
    (keyword, re.compile(re.escape(keyword) + pattern))
    for keyword, pattern in (
        ("sqlplus ", rf"(?:-\w+ )?\w{{1,40}}/{_SECRET}@"),
        ("jdbc:oracle:", rf"\w{{1,10}}:\w{{1,40}}/{_SECRET}@"),
        ("net user ", r"\S{1,60} " + _ARGUMENT),
        ("rabbitmqctl ", r"(?:add_user|change_password) \S{1,60} " + _ARGUMENT),
        ("snmp-server community ", _ARGUMENT),
        ("ConvertTo-SecureString ", r"""(?:-String )?["']""" + _SECRET),
        ("IDENTIFIED ", r"(?:WITH \w{1,40} )?BY " + _ARGUMENT),
        ("identified ", r"""(?:with \w{1,40} )?by ["']""" + _SECRET),
        (":5432:", r"[\w*-]{1,60}:[\w*-]{1,60}:" + _SECRET),  # .pgpass
        (
            "echo ",
            rf"""(?:-n )?["']?(?:\w{{1,40}}:)?{_SECRET}["']? ?\| ?"""
            r"(?:sudo -S|[^\n|]{0,100}(?:passwd|(?:password|token)-stdin|--with-token))",
        ),
    )
]


def find_command_secrets(text: str) -> Iterator[Span]:
    matches = [match for keyword, pattern in _STATEMENTS if keyword in text for match in pattern.finditer(text)]
    for match in _OPTION.finditer(text):
        programs = _PROGRAMS.get("U" if match["option"].startswith("U") else match["option"])
        if programs and _is_preceded_by(programs, match):
            matches.append(match)
    for match in _USER_OPTION.finditer(text):
        if _is_preceded_by(_CURL, match):
            matches.append(match)
        elif is_unlabelled_password(match["secret"]):
            yield match.span("secret")
    for match in matches:
        if is_secret(match["secret"], Sensitivity.PASSWORD, is_literal=True):
            yield match.span("secret")


def _is_preceded_by(programs: re.Pattern[str], option: re.Match[str]) -> bool:
    return programs.search(option.string, max(0, option.start() - _WINDOW), option.start()) is not None
