"""Tells from a column's name and values that it holds ids, dates or people's names."""

import re
from collections.abc import Sequence

import numpy as np

from fairstab_report.catalog.rows import Array
from fairstab_report.data.columns import Column
from fairstab_report.data.values import name_words

FEW_VALUES = 20
MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
DATE = (
    r"(\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}|\d{4}[-/](0[1-9]|1[0-2])"
    rf"|([a-z]+,? )?(\d{{1,2}}(st|nd|rd|th|\.)?[- ])?{MONTH}"
    rf"\.?[- ](\d{{1,2}}(st|nd|rd|th)?,? )?\d{{2,4}})"
    r"([ t,].*)?"
)
DATE_WORD = re.compile(r"(birth|hire|start|end|due)?date|dateofbirth|dob|birthday")
EVENT = re.compile(
    r"(applied|created|updated|submitted|opened|closed|hired|joined|started|ended|registered|"
    r"enrolled|admitted|discharged|filed|decided)( on| at)?"
)
# With one of these before it, "date" names a moment at which something else was measured.
MEASURED_AT = {"to", "at", "on", "by", "as", "since", "until", "till", "per", "before", "after"}
ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|uuid|#)$|^id[\s_-]|^unnamed|^index$)|[a-z]I[Dd]$")
SERIAL_NAME = re.compile(r"(^|[\s_.-])(no|nr|number|key)\.?$", re.IGNORECASE)
PERSON = (
    "person|patient|student|pupil|applicant|candidate|customer|client|cust|employee|emp|worker|"
    "staff|borrower|member|user|subject|subj|participant|respondent|individual|defendant|offender|"
    "inmate|claimant|insured|policyholder|holder|tenant|beneficiary|resident|"
    "learner|pat"
)
# Things that many people share. Their ids can agree on race or sex, and are still no person.
NO_PERSON_WORDS = (
    "branch|product|item|sku|store|shop|office|site|plant|team|unit|dept|department|division|job|"
    "position|requisition|role|occupation|school|class|course|program|hospital|clinic|ward|lender|"
    "bank|company|employer|org|zip|post|postal|tract|block|county|city|region|district|area|state|"
    "household|family|hh|group|cohort|batch|campaign|plan|manager|officer|agent|doctor|physician|"
    "provider|teacher|recruiter|interviewer|judge|diag|icd"
)
ID_WORD = r"\w?id|uuid|no|nr|nbr|num|number|key|code|ref|hash|#"
PERSON_ID = re.compile(
    rf"(.* )?({PERSON})s? ?({ID_WORD})|((id|uuid|no|nr) ?)?(unique )?({PERSON})s?|[pu]id"
    r"|(.* )?(ssn|mrn|empi|nino|(nhs|hospital|social security) (no|number)|e ?mail( address)?)"
)
ANY_ID = re.compile(r"(.* )?(\w*id|no|nr|nbr|num|number|key|ref|hash|#)|id .*|account|case")
PERSON_WORD = re.compile(rf"\b({PERSON})s?\b")
SHARED_WORD = re.compile(rf"\b({NO_PERSON_WORDS})s?(id|no|code)?\b")
CODE = re.compile(r"(?=.*[A-Za-z])(?=.*\d)[\w-]{2,}|\S+@\S+")
PART_OF_NAME = re.compile(
    r"(?P<whose>.* )??((first|last|middle|given|family|full|maiden|legal|preferred|nick|"
    r"sur|fore|f|l) ?(name|nm)|name (first|last)"
    r"|(vor|nach|familien)name|pr[eé]nom|apellidos?)s?"
)
WHOLE_NAME = re.compile(rf"(({PERSON}) ?(s )?)?name|name (of )?({PERSON})|first|last|nom|nombre")


def _words(name: str) -> str:
    """A column's name as plain words, less any remark in brackets."""
    return " ".join(name_words(re.sub(r"\(.*\)", "", name)))


def names_a_person_id(name: str) -> bool:
    return bool(PERSON_ID.fullmatch(_words(name)))


def names_something_shared(name: str) -> bool:
    """Such as a branch or a product."""
    words = _words(name)
    personal = names_a_person_id(name) or PERSON_WORD.search(words)
    return bool(SHARED_WORD.search(words)) and not personal


def looks_like_ids(name: str, first_cells: Sequence[str]) -> bool:
    """Whether a column is named or filled like an id."""
    cells = [cell.strip() for cell in first_cells if cell.strip()][:FEW_VALUES]
    coded = bool(cells) and all(map(CODE.fullmatch, cells))
    return coded or names_a_person_id(name) or bool(ANY_ID.fullmatch(_words(name)))


def _holds_names(name: str, distinct: int) -> bool:
    if part := PART_OF_NAME.fullmatch(_words(name)):
        return not names_something_shared(part["whose"] or "")
    return bool(WHOLE_NAME.fullmatch(_words(name))) and distinct > FEW_VALUES


def unusable(column: Column) -> str | None:
    """What the column holds, if that is nothing that a model should learn from."""
    if column.is_numeric:
        return _unusable_numbers(column.name, column.known_numbers)
    text, counts = column.distinct.text[column.filled], column.distinct.counts[column.filled]
    if not len(text):
        return "nothing"
    if _holds_names(column.name, len(text)):
        return "people's names"
    if counts[np.asarray(text.str.lower().str.match(f"^{DATE}$"), bool)].sum() > 0.8 * counts.sum():
        return "dates"
    return "ids or free text" if len(text) > max(FEW_VALUES, counts.sum() / 2) else None


def _unusable_numbers(name: str, numbers: Array) -> str | None:
    if not len(numbers):
        return "nothing"
    named_date = _names_a_date(name)
    if not named_date and (numbers != np.floor(numbers)).any():
        return None
    values = np.unique(numbers)
    if len(values) <= FEW_VALUES:
        return None
    if EVENT.fullmatch(_words(name)) and values[0] > 25569 and values[-1] < 54789:
        return "dates"  # The name could be an amount's, so every value must be of 1970 to 2049.
    if named_date and np.median(values) > 3653 and values[-1] < 73051:
        return "dates"  # A spreadsheet's count of days: mostly after 1910, and none after 2100.
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    if ((abs(year - 2000) <= 100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
        return "dates"
    counts_rows = len(values) == len(numbers) == np.ptp(values) + 1
    serial = len(values) > len(numbers) / 2 and SERIAL_NAME.search(name)
    return "ids" if counts_rows or serial or ID_NAME.search(name) else None


def _names_a_date(name: str) -> bool:
    words = name_words(name)
    at = next((at for at, word in enumerate(words) if DATE_WORD.fullmatch(word)), None)
    return at is not None and not MEASURED_AT.intersection(words[1:at])
