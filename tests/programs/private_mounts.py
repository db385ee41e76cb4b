"""Runs a program with some of the machine's paths replaced, for it alone. Needs root."""

import shlex


def with_mounts(**replacements):
    """The words to put before a command. with_mounts(etc_passwd=x) shows it x as /etc/passwd."""
    mounts = [shlex.join(["mount", "--bind", str(source), "/" + name.replace("_", "/")])
              for name, source in replacements.items()]
    return ["unshare", "--mount", "sh", "-ec", "; ".join([*mounts, 'exec "$@"']), "sh"]
