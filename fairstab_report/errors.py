"""The one error that users see, and helpers for wording it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class AuditError(Exception):
    """A problem with the config, the data or a file. The message names the cause and the fix."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items."""
    names = [repr(str(item)[:80]) for item in items]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def suggest(word: object, choices: Iterable[object]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    known = {str(choice).casefold(): str(choice) for choice in choices}
    nearest = get_close_matches(str(word).casefold(), list(known)[:5000], n=1)
    if nearest:
        return f"Did you mean {known[nearest[0]]!r}?"
    return f"Choose from {listing(known.values(), 12)}." if known else "There is none to choose."


def without_paths(text: str) -> str:
    """Cut URLs down to their host and file, and absolute paths down to their last part."""
    text = re.sub(r"(\w+://)(?:[^\s?]*@)?([^/\s?#]*)(?:[^\s?#]*(/[^/\s?#]*))?\S*", r"\1\2\3", text)
    return re.sub(r"(?<![\w/:.\]])(?:[A-Za-z]:|~)?[/\\](?:[^/\\\s'\"]+[/\\])+", "", text)


def describe(error: BaseException) -> str:
    """One line about a library's exception that is safe to publish."""
    line = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return without_paths(line)[:400].rstrip(".")


def without_values(text: str, allowed: Iterable[str]) -> str:
    """A library's message may quote cells. Lists go, and so does quoted text not `allowed`."""
    known = set(allowed)
    text = re.sub(r"\[[^\]]*(\]|$)|\{[^}]*(\}|$)", "…", text)
    quoted = r"""(?<!\w)(['"])(.*?)(\1(?!\w)|$)"""
    return re.sub(quoted, lambda found: found[0] if found[2] in known else "…", text)
