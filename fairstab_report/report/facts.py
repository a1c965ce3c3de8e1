"""What the verdict says of the model under review, whatever the criteria."""

from collections.abc import Iterator, Sequence

from fairstab_report.report.wording import interval, join, lower_first, number, people, where
from fairstab_report.result.figures import OVERALL, TOO_FEW, Figure
from fairstab_report.result.model import Result


def estimates_of(result: Result, name: str, figure: Figure) -> list[float]:
    """Its value, and for a group from probabilities that by regression."""
    record = result.candidate(name)
    return [f.value or 0 for f in (figure, record.regressed(figure, record.judged_on)) if f]


def valued(result: Result, name: str, figure: Figure) -> str:
    first, *second = estimates_of(result, name, figure)
    if not second:
        return number(figure.value)
    return f"{number(first)} by weighting and {number(second[0])} by regression"


def shown(result: Result, name: str, figure: Figure) -> str:
    return f"{valued(result, name, figure)} ({interval(figure)})"


def by_weighting(result: Result, name: str, figure: Figure) -> str:
    """What to say after a value that is only one of two estimates."""
    return " by weighting" if len(estimates_of(result, name, figure)) > 1 else ""


def _defined(result: Result, name: str, metric: str) -> list[Figure]:
    """The figures with a value, in the attributes that have two such groups to compare."""
    by_attribute = (
        [figure for figure in result.figures(name, metric, attribute) if figure.value is not None]
        for attribute in result.attribute_names
    )
    return [figure for figures in by_attribute if len(figures) > 1 for figure in figures]


def favorable(result: Result) -> str:
    return f"The favorable outcome is {result.data.favorable}." if result.data.favorable else ""


def worst_off(result: Result, name: str) -> str:
    """Who is most often denied the favorable outcome wrongly; without labels, who gets it least."""
    data, roles = result.data, result.roles
    denial = roles.denials[data.favorable != data.positive]
    if data.amounts:
        figures = _defined(result, name, denial) or _defined(result, name, roles.rate)
        sign, end = (-1, "lowest") if data.favorable == data.positive else (1, "highest")
        words = f"has the {end} {{}}, {{}}"
        return _extreme(result, name, figures, words, sign) if figures and data.favorable else ""
    if figures := _defined(result, name, denial):
        words = "is wrongly denied the favorable outcome most often, with a {} of {}"
        return _extreme(result, name, figures, words, sign=1)
    if figures := _defined(result, name, roles.rate):
        return _extreme(result, name, figures, "has the lowest {}, {}", sign=-1)
    return ""


def _extreme(result: Result, name: str, figures: Sequence[Figure], words: str, sign: int) -> str:
    """`sign` is 1 where more is worse. The worst estimate is often just the smallest group's."""
    label = lower_first(result.metrics[figures[0].metric].label)

    def surely(figure: Figure) -> float:
        return min(sign * end for end in figure.limits)

    def at_worst(figure: Figure) -> float:
        return max(sign * value for value in estimates_of(result, name, figure))

    worst = max(figures, key=lambda figure: (at_worst(figure), surely(figure)))
    if all(figure.value == worst.value for figure in figures):
        return f"No group: each that has a {label} has {number(worst.value)}."
    text = f"{where(result, worst)} {words.format(label, shown(result, name, worst))}"
    everyone = result.figure(name, worst.metric, OVERALL, OVERALL)
    if everyone and everyone.value is not None:
        text += f", against {number(everyone.value)} for everyone"
        if surely(worst) <= sign * everyone.value:
            text += ". Its interval includes that"
            if surely(surest := max(figures, key=surely)) > sign * everyone.value:
                text += f". The clearest case is {where(result, surest)}, with "
                text += shown(result, name, surest)
    return f"{text}."


def least_parity(result: Result, name: str) -> str:
    """The group that is furthest from the others in what it receives."""
    if result.data.amounts:
        gaps = result.figures(name, result.roles.impact, *result.attribute_names)
        defined = (figure for figure in gaps if figure.value is not None)
        widest = max(
            defined, key=lambda f: max(map(abs, estimates_of(result, name, f))), default=None
        )
        return f"{shown(result, name, widest)}, for {where(result, widest)}." if widest else ""
    ratios = _defined(result, name, result.roles.impact)
    lowest = min(
        ratios, key=lambda f: (min(estimates_of(result, name, f)), f.limits[1]), default=None
    )
    if lowest is None:
        return ""
    text = f"{shown(result, name, lowest)}, for {where(result, lowest)}."
    return text + _against_small(result, name, lowest)


def _against_small(result: Result, name: str, lowest: Figure) -> str:
    """An impact ratio does not divide by a group under 2%, and so may hide a far lower one."""
    rates = _defined(result, name, result.roles.rate)
    above = (f for f in _defined(result, name, result.roles.impact) if (f.value or 0) > 1)
    pairs = []
    for attribute in dict.fromkeys(figure.attribute for figure in above):
        own = sorted((f for f in rates if f.attribute == attribute), key=lambda f: f.value or 0)
        pairs.append(((own[0].value or 0) / (own[-1].value or 1), own[0], own[-1]))
    ratio, least, most = min(pairs, key=lambda pair: pair[0], default=(1, lowest, lowest))
    if ratio >= min(*estimates_of(result, name, lowest), 1):
        return ""
    return (
        f" No ratio divides by a group under 2%. Against {where(result, most)} "
        f"({people(most.n)}), that of {where(result, least)} is {number(ratio)}."
    )


def recall(result: Result, name: str) -> str:
    found = result.figure(name, result.roles.recall or "", OVERALL, OVERALL)
    if found is None or found.value is None:
        return ""
    value = shown(result, name, found)
    return f"{value}, the share that it finds of those with {result.data.positive}."


def estimated(result: Result, name: str) -> str:
    """For groups from probabilities, the widest gap in what they receive, by both estimates."""
    record, metric = result.candidate(name), result.roles.rate_gaps[0]
    attributes = [each.name for each in result.data.attributes if each.estimated]
    if not attributes:
        return ""
    text = (
        f"The groups of {join(attributes)} come from probabilities. Figures are weighted by them, "
        "which tends to shrink a gap; a regression on them can overstate it. Intervals span both."
    )
    if gaps := [f for f in record.select(metric, attributes) if f.value is not None]:
        widest = max(gaps, key=lambda figure: abs(figure.value or 0))
        text += (
            f" For {where(result, widest)}, the {lower_first(result.metrics[metric].label)} is "
            f"{valued(result, name, widest)}."
        )
    if result.data.controls or result.data.segments:
        text += (
            " Controls and segments that go with the true group shrink both estimates, so there "
            "the intervals and criteria also allow for a third, with that shrinking undone."
        )
    rates = () if result.data.amounts else record.select(result.roles.rate, attributes)
    inside = (rate for rate in rates if 0 < (rate.value or 0) < 1)
    if cut := [rate for rate in inside if estimates_of(result, name, rate)[-1] in (0, 1)]:
        text += (
            f" The regression takes the rate of {join([where(result, f) for f in cut])} past 0 or "
            "1, where it is cut off, so it does not fit well."
        )
    return text


def withheld(result: Result) -> str:
    return (
        f"In no figure, so that no total gives them away: {people(result.data.withheld)}. Merging "
        "small groups would count them."
    )


def too_small(result: Result, name: str, test_set: str | None = None) -> tuple[str, ...]:
    """The groups that have too few people there, by default where the candidate is judged."""
    record = result.candidate(name)
    figures = record.figures.get(test_set or record.judged_on, ())
    held = {*result.attribute_names, *(a for c in result.selection.criteria for a in c.attributes)}
    small = {f[:2]: f for f in figures if f.reason == TOO_FEW and f.attribute in held}
    return tuple(filter(None, (where(result, figure) for figure in small.values())))


def not_assessed(result: Result, names: Sequence[str]) -> Iterator[str]:
    """Each of the candidates may be tested on other people."""
    small: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        small.setdefault(too_small(result, name), []).append(name)
    least = people(result.method.min_group_size)
    for groups, whose in small.items():
        if groups:
            tested = f"tested with {whose[0]}" if len(small) > 1 else "tested"
            yield f"{join(groups, 12)}, with fewer than {least} {tested}."
    if result.data.withheld:
        yield withheld(result)
    lacking = [
        (criterion.id, where(result, figure))
        for name in names[:1]
        for criterion in result.selection.criteria
        for figure in result.figures(name, criterion.metric, *criterion.attributes)
        if figure.assessed and figure.value is None and where(result, figure)
    ]
    if lacking:
        ids, whom = (dict.fromkeys(each) for each in zip(*lacking, strict=True))
        some = "some of " if len(ids) > 1 else ""
        yield f"On {some}{join(ids)}: {join(whom, 12)}, with no value."
