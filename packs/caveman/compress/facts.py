"""What a shortened passage must keep: exact names and figures, negations and limits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

_CODE = re.compile(r"(?<!`)(`{1,4})(?!`)(.{1,2000}?)(?<!`)\1(?!`)")
EAST_ASIAN = "\u3040-\u9fff\uac00-\ud7af"
# Such text may go on straight after a link, with no space.
_URL = re.compile(
    r"(?:(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{1,20}://|\bwww\.|\bmailto:|(?<=\]\())"
    rf"(?:\([^\s()]{{0,200}}\)|(?!(?<=[a-z0-9])[{EAST_ASIAN}])"
    r"[^\s<>()\[\]\"`|\u3000-\u303f\uff00-\uffef])+",
    re.IGNORECASE,
)
# Han and Hangul touch a name with no space between, so they count only between "/" and a suffix.
_NAME = re.compile(r"(?:(?<=/)\w{1,60}(?=/|\.[a-z])|[A-Za-z0-9À-ɏ_.~/\\@$*+-]|:(?=[\\/]))+")
_PATH = re.compile(r"[/\\]|\w\.[a-z]\w*$|^\.\w|^(?:Make|Docker|Gem|Proc|Just)file$")
_IDENTIFIER = re.compile(r"[^\W_]_+[^\W_]|^[A-Z][A-Z0-9]{2,}$|^[$@][A-Za-z]|^--?[a-z]|^[a-z]+[A-Z]")
_PLAIN_WORDS = frozenset(
    re.findall(
        r"\S+",
        """e.g i.e a.m p.m and/or either/or he/she his/her w/ w/o n/a all always and any are avoid
        before after careful caution critical don ever every except important must never not note
        only optional please really required shall should the this unless use very warning will
        without you""",
    )
)
_UNITS = (
    r"(?i:(?:nano|micro|milli)?second|sec|minute|min|hour|hr|day|week|month|quarter|year"
    r"|(?:kilo|mega|giga|tera)?(?:byte|bit)|[kmgtp]i?b(?:ps|/s)?|[kmg]?hz|[nµum]s|px|pt|r?em"
    r"|[kcm]m|[km]g|ml|lb|oz|ft|inch(?:es)?|mile|(?:kilo|centi|milli)?met(?:er|re)|degree|percent"
    r"|dollar|cent|euro|usd|eur|gbp|thousand|million|billion|line|character|char|word|token|column"
    r"|space|tab|pixel|core|time|rps|qps|fps|dpi|am|pm|utc)s?(?![A-Za-z])|[smhdgxBKMGVW](?![\w'’])"
    r"|[%‰€£¥₹]|°[CF]?|分[钟鐘]|小[时時]|星期|時間|毫秒|시간|[秒分天日周週月年次行元초분일주월년번줄원]"
)
# These end in "s" and often follow a version or a port, as in "Node 20 needs".
_VERBS = (
    r"(?:add|allow|bring|break|drop|fail|fixe|get|give|handle|hold|host|lack|make|mean|need|remove"
    r"|require|return|run|serve|ship|show|support|take|use|work|alway|unles)s\b"
)
_NUMBER = re.compile(
    r"((?:(?<![\w-])[-−])?[$€£¥₹]?\d+(?:[.,:]\d+)*)"
    rf"(?:[ \u00a0-]?[个個개]?({_UNITS})|([A-Za-z]+)|(?= (?!{_VERBS})([a-z]{{3,}}s)\b))?"
)
_RATE = re.compile(r"\d [a-z ]{0,30}?(?:\b(?:per|an?|each|every) |/)(second|minute|hour|day|month)")
_NEGATION = re.compile(
    r"(?<![a-z])(?:not|never|no|cannot|without|dont|doesnt|cant|none|nothing|nobody|neither)"
    r"(?![a-z])|n['’]t\b"
)
_LIMIT = re.compile(r"(?<![a-z])(?:only|except|unless|before|after)(?![a-z])")
# These languages negate inside words, so the only sure test is that a prohibition leaves a trace.
_PROHIBITION = re.compile("不[要得能可准]|禁止|[切请請]勿|지 마|금지|안 [됩된돼]|ないで|てはいけ")
_TRACE = re.compile("[不禁勿别別莫无無未毋마말금안않없못]|ない|ず|ません")


class Facts:
    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.code = Counter(span[2].strip() for span in _CODE.finditer(self.text))
        rest = _CODE.sub(" ", self.text)
        self.urls = Counter(url.rstrip(".,;:!?*_'") for url in _URL.findall(rest))
        rest = _URL.sub(" ", rest)
        self.names: Counter[str] = Counter()
        self.prose = _NAME.sub(self._take_name, rest)
        self.numbers: Counter[str] = Counter()
        self.counted: dict[str, str] = {}  # a plural that follows a number: "workers" to "5"
        for number, unit, suffix, plural in _NUMBER.findall(self.prose):
            self.numbers[f"{number} {_singular(unit or suffix)}".rstrip()] += 1
            if plural:
                self.counted[plural] = number
        self.prose = self.prose.lower()
        self.negations = len(_NEGATION.findall(self.prose))
        self.limits = Counter(_LIMIT.findall(self.prose))

    def negated(self) -> int:
        """The things that are negated: "never push or merge" has two."""
        sentences = (_NEGATION.split(part, 1) for part in re.split(r"[.;!?] ", self.prose))
        negated = " ".join(parts[1] for parts in sentences if parts[1:])
        return self.negations + len(re.findall(r"\bn?or\b", negated))

    def _take_name(self, found: re.Match[str]) -> str:
        name = found[0].rstrip(".*_~-").lstrip("*_")
        name = re.sub(r"^([A-Z]{3,})(?:s|-[a-z-]+)$", r"\1", name)
        if name.lower() in _PLAIN_WORDS or (
            name[:1].isdigit() and not re.search(r"[a-z]\W[a-z]|\.[a-z]", name)
        ):
            return found[0]
        if len(name) < 2 or not (_PATH.search(name) or _IDENTIFIER.search(name)):
            return found[0]
        self.names[name] += 1
        # "10 MB" and "2 GB/s" are figures too.
        return found[0] if re.fullmatch(_UNITS, name) else " "


def differences(original: str, candidate: str) -> Iterator[str]:
    """What `candidate` lost or changed, each as the end of a sentence."""
    old, new = Facts(original), Facts(candidate)
    for span in old.code - new.code:
        yield f"lost or changed the inline code `{span}`"
    # Putting a name in backticks loses nothing.
    new = Facts(_CODE.sub(lambda span: " " if span[2].strip() in old.code else span[2], new.text))
    for url in _lost(old.urls, new.urls):
        yield f"lost or changed the link {url}"
    for name in _lost(old.names, new.names):
        if not _is_spelled_out(name, new):
            yield f"lost or changed the name or path {name}"
    yield from _number_differences(old, new)
    yield from _logic_differences(old, new)


def _number_differences(old: Facts, new: Facts) -> Iterator[str]:
    numbers: Counter[str] = Counter()
    for figure, count in new.numbers.items():  # a bare number may gain a unit
        numbers[figure if figure in old.numbers else figure.split()[0]] += count
    for figure in _lost(old.numbers, numbers):
        yield f"lost or changed the figure {figure}"
    recounted = {number for plural, number in new.counted.items() if plural not in old.counted}
    for plural, number in old.counted.items():
        if number in recounted and plural[:4] not in new.prose:
            yield f"lost or changed the figure {number} {plural}"
    for period in _RATE.findall(old.text):
        if period[:3] not in new.text.lower().replace("daily", "day"):
            yield f"lost or changed the rate per {period}"


def _logic_differences(old: Facts, new: Facts) -> Iterator[str]:
    had, has = old.negations, new.negations
    if had != has and old.negated() != new.negated():
        verb = "lost" if has < had else "gained"
        yield f"{verb} a negation (not, never, no, without): it had {had} and has {has}"
    elif (ban := _PROHIBITION.search(old.prose)) and not _TRACE.search(new.prose):
        yield f"lost the negation {ban[0]}"
    for word in old.limits - new.limits:
        yield f'lost the word "{word}"'


def _is_spelled_out(name: str, new: Facts) -> bool:
    """Whether this was a pair of words, as in "read/write", and is now "read and write"."""
    pair = re.fullmatch(r"([a-z]+)/([a-z]+)", name)
    return bool(pair and re.search(rf"\b{pair[1]}(?:,| and| or) {pair[2]}\b", new.prose))


def _lost(old: Counter[str], new: Counter[str]) -> list[str]:
    """A repeat may go, unless something new stands in its place."""
    replaced = not new.keys() <= old.keys()
    return [item for item in old - new if replaced or item not in new]


def _singular(unit: str) -> str:
    return unit.lower().removesuffix("s") if len(unit) > 3 else unit
