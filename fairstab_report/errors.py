"""The one error that users see, and helpers for wording it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class AuditError(Exception):
    """A problem with the config, the data or a file. The message names the cause and the fix."""


def one_line(text: str) -> str:
    """With no line breaks or control codes, by which a name could pass for a line of ours."""
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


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
    """One line about a library's exception for the terminal."""
    line = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return without_paths(line)[:400].rstrip(".")


def kind_of(error: str) -> str:
    """What can be published of an error that `describe` gave. Its message may quote cells."""
    found = re.match(r"\w+(?=:)", error)
    return f"{found[0]}, whose message is shown only where the audit ran" if found else error
