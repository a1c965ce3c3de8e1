"""Values of a protected attribute that name no group, and values that may name the same one."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations

from fairstab_report.data.values import as_number, name_key

# Words that may stand before the phrase, as in "Race not available". A group's name may not, so
# "Asian, not specified" is a group. "None" and "Other" are answers.
FILLER = (
    r"i|other|or|data|info|information|patient|pt|applicant|self|race|ethnicity|ethnic|sex|gender"
)
WITHHELD = (
    r"provided|available|applicable|specified|stated|disclosed|reported|recorded|known|given|"
    r"answered|collected|asked|obtained|declared|identified|indicated|listed|captured|"
    r"entered|selected|determined|documented|supplied"
)
UNKNOWN_VALUE = re.compile(
    rf"(({FILLER}) )*("
    r"unknown|unspecified|undisclosed|unreported|unavailable|undeclared|unanswered|unstated|missing|"
    r"undetermined|undefined|opt(ed)? out|asked but|free form text only|"
    rf"declined?|declines|refused|withheld|(not|none) ({WITHHELD})|"
    r"no (answer|response|reply|selection|data|information)|"
    r"(prefers?|preferred|chooses?|chose|wish|(would )?rather)( to)? not|"
    r"unable to|"
    r"((do|does|did) not|don t|doesn t|didn t) "
    r"(wish|want|know|say|answer|disclose|specify|self identify|"
    r"identify$|respond|provide|report|state|select|declare)"
    r")( .*)?|n a|na|nan|null|unk|blank|dk|"
)
SYNONYMS = (
    {"m", "male", "man", "men"},
    {"f", "female", "woman", "women"},
    {"white", "caucasian"},
    {"black", "african american"},
    {"hispanic", "latino", "latinx"},
)
NEGATIONS = {"no", "non", "not"}


def _words(value: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name_key(value)))


def means_unknown(value: str) -> bool:
    """Unknown, Declined, Not provided, Prefer not to say, N/A, ? and the like."""
    words = _words(value)
    return bool(
        UNKNOWN_VALUE.fullmatch(words) if words else re.fullmatch(r"[?.\u2013\u2014-]+", value)
    )


def likely_twins(values: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs such as M and Male."""
    return (pair for pair in combinations(values, 2) if _are_twins(*pair))


def _are_twins(first: str, second: str) -> bool:
    numbers = [as_number(name_key(value)) for value in (first, second)]
    if None not in numbers:
        return numbers[0] == numbers[1]
    short, long = sorted((_words(first), _words(second)), key=len)
    if not short or re.findall(r"\d+|[<>+]", first) != re.findall(r"\d+|[<>+]", second):
        return False
    if any({short, long} <= words for words in SYNONYMS):
        return True
    if NEGATIONS & set(short.split()) != NEGATIONS & set(long.split()):
        return False
    abbreviates = long.startswith(short) and (" " not in long or " or " in long)
    initials = " " in long and short == "".join(word[0] for word in long.split())
    return abbreviates or initials or SequenceMatcher(None, short, long).ratio() > 0.88
