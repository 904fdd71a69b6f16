"""One term for each concept of a collection: for its spellings, its variants and its acronym."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import pandas as pd

from kpgen.corpus.documents import readable
from kpgen.styles.redundancy import MINOR, acronym_letters
from kpgen.tagging.acronyms import definitions, is_acronym, meaning, sole_meaning
from kpgen.tagging.duplicates import Spellings, capitals, scratch_database
from kpgen.tagging.variants import COMPOUNDS, compounds_in, variant_key
from kpgen.text.language import language_of
from kpgen.text.presence import phrase_key
from kpgen.text.spelling import is_name, singular, spelling_key
from kpgen.text.stemming import ENGLISH
from kpgen.text.tokens import tokenise

# An acronym may stand for a long form that is up to this many times as common, where that is the safer term.
_MOST_COMMONER = 3
_SEVERAL_TOPICS = 50  # records. A smaller collection has too few words to show that two topics differ
_SCHEMA = """
CREATE TABLE defined (acronym, form, is_name, topic);
CREATE TABLE undefined (acronym, topic);
CREATE TABLE spellings (key, spelling, count, is_name, PRIMARY KEY (key, spelling)) WITHOUT ROWID;
CREATE INDEX by_defined ON defined (acronym);
CREATE INDEX by_undefined ON undefined (acronym);
"""


class _Acronym(NamedTuple):
    spellings: Counter[str]
    forms: Counter[str]  # the phrases that spell it out
    is_doubtful: bool  # a record on another topic has it, and does not say what it means


class _Settled(NamedTuple):
    merges: dict[str, str]  # between the spellings that `Spellings` leaves
    ambiguous: dict[str, int]


class Concepts:
    """Learns a collection's terms from its records and their phrases, in any order and any chunks.

    fixed: terms to leave as they are, such as a vocabulary's.
    only_case: merge nothing but capitals, since the user has said what else to merge.
    allows: which terms may replace a phrase that it allows. A record's own keywords passed no such test.
    """

    def __init__(
        self, fixed: Container[str] = (), only_case: bool = False, allows: Callable[[str], bool] = bool
    ) -> None:
        self._fixed, self._only_case, self._allows = fixed, only_case, allows
        self._spellings = Spellings(_case_key if only_case else spelling_key)
        self._languages: dict[str, str] = {}  # of the phrases of records that are not in English
        self._foreign = Spellings(_case_key if only_case else partial(_foreign_key, self._languages))
        self._database = scratch_database(self, _SCHEMA)
        self._records = 0
        self._settled: _Settled | None = None

    def add(self, docs: pd.DataFrame, phrases: Iterable[Iterable[str]]) -> None:
        """Count each document's phrases, and note the acronyms that its text defines."""
        # A thesaurus's term must be counted, or its own spelling in capitals could not join it.
        lists = [
            [phrase for phrase in own if self._only_case or phrase not in self._fixed] for own in phrases
        ]
        languages = list(map(language_of, docs["title"].tolist(), docs["abstract"].tolist(), strict=True))
        foreign = [own * (language != ENGLISH) for own, language in zip(lists, languages, strict=True)]
        lists = [own * (language == ENGLISH) for own, language in zip(lists, languages, strict=True)]
        for own, language in zip(foreign, languages, strict=True):
            for phrase in own:
                self._languages.setdefault(phrase, language)
        self._foreign.add(docs, foreign)
        self._spellings.add(docs, lists)
        self._records, self._settled = self._records + len(docs), None
        if self._only_case:
            return
        docs = readable(docs)
        for own, *texts in zip(lists, docs["title"].tolist(), docs["abstract"].tolist(), strict=True):
            defined = {(spelling_key(short), form) for text in texts for short, form in definitions(text)}
            undefined = set(map(spelling_key, filter(is_acronym, own))) - dict(defined).keys()
            topic = " ".join(own)
            self._database.executemany(
                "INSERT INTO defined VALUES (?, ?, ?, ?)",
                [(key, form, " " not in form and is_name(form, texts), topic) for key, form in defined],
            )
            self._database.executemany(
                "INSERT INTO undefined VALUES (?, ?)", [(key, f"{texts[0]} {topic}") for key in undefined]
            )

    def of(self, phrase: str) -> str:
        """The term for a phrase."""
        if phrase in self._fixed:
            return phrase
        if phrase in self._languages and phrase not in self._spellings:
            return self._foreign.of(phrase)
        spelling = self._spellings.of(phrase)
        term = self._settle().merges.get(spelling, spelling)
        return term if term == spelling or self._allows(term) or not self._allows(spelling) else spelling

    def changes(self) -> Iterator[tuple[str, str]]:
        """Each phrase that was added and is not its own term, with that term."""
        foreign = (phrase for phrase in self._languages if phrase not in self._spellings)
        phrases = chain((phrase for phrase, _, _ in self._spellings.counts()), foreign)
        return ((phrase, term) for phrase in phrases if (term := self.of(phrase)) != phrase)

    def ambiguous(self) -> list[str]:
        """The acronyms among the phrases that texts define in several ways, commonest first."""
        counts = self._settle().ambiguous
        return sorted(counts, key=lambda acronym: (-counts[acronym], acronym))

    def _settle(self) -> _Settled:
        if self._settled is None:
            self._settled = _Settled({}, {}) if self._only_case else self._merged()
        return self._settled

    def _merged(self) -> _Settled:
        compounds = self._index_spellings()
        merges: dict[str, str] = {}
        ambiguous = {}
        shared = "SELECT key FROM spellings WHERE NOT is_name GROUP BY key HAVING COUNT(*) > 1"
        for (key,) in self._database.execute(shared):
            variants = self._spelt(key, names=False)
            plain = Counter({spelling: n for spelling, n in variants.items() if not capitals(spelling)})
            merges |= dict.fromkeys(variants, _commonest(plain or variants))

        by_meaning = defaultdict(list)  # `QoL` and `QOL` have one
        for (key,) in self._database.execute("SELECT DISTINCT acronym FROM defined ORDER BY 1"):
            rows = self._database.execute("SELECT form, is_name, topic FROM defined WHERE acronym = ?", [key])
            forms, names, topics = zip(*rows, strict=True)
            spellings, sole = self._spelt(variant_key(key, compounds), names=True), sole_meaning(forms)
            if sole is None and spellings:
                ambiguous[_commonest(spellings)] = spellings.total()
            elif sole and not any(names):  # `Turkey (TUR)` says nothing of turkeys
                spelt_out: Counter[str] = Counter()
                for form in {form for form in forms if meaning(form) == sole}:
                    spelt_out |= self._spelt(variant_key(form, compounds), names=len(tokenise(form)) > 1)
                strangers = self._strangers(key, " ".join(forms + topics))
                if self._records >= _SEVERAL_TOPICS and 2 * strangers > spellings.total():
                    spellings, strangers = Counter(), 0  # most of its records may mean something else
                by_meaning[sole].append(_Acronym(spellings, spelt_out, strangers > 0))
        for acronyms in by_meaning.values():
            merges |= _one_term(acronyms, merges)
        return _Settled(merges, ambiguous)

    def _index_spellings(self) -> dict[str, str]:
        """Total each spelling's uses under its `variant_key`, and give the compounds in those keys."""
        respelt = dict(self._spellings.changes())
        hyphenated = (pair for phrase, _, _ in self._spellings.counts() for pair in compounds_in(phrase))
        compounds = dict(hyphenated) | COMPOUNDS
        self._database.execute("DELETE FROM spellings")
        self._database.executemany(
            "INSERT INTO spellings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET count = count + excluded.count, is_name = MAX(is_name, excluded.is_name)",
            (
                (variant_key(spelling := respelt.get(phrase, phrase), compounds), spelling, count, named)
                for phrase, count, may_be_name in self._spellings.counts()
                for named in [may_be_name and phrase not in respelt]
            ),
        )
        return compounds

    def _spelt(self, key: str, names: bool) -> Counter[str]:
        query = "SELECT spelling, count FROM spellings WHERE key = ? AND is_name <= ?"
        return Counter(dict(self._database.execute(query, [key, names])))

    def _strangers(self, acronym: str, topics: str) -> int:
        """How many records have the acronym, but share no other word with the `topics` that define it."""
        known = _words(topics) - _words(acronym)
        rows = self._database.execute("SELECT topic FROM undefined WHERE acronym = ?", [acronym])
        return sum(known.isdisjoint(_words(topic)) for (topic,) in rows)


def terms_for(docs: pd.DataFrame, phrases: Iterable[Iterable[str]], table: object) -> Callable[[str], str]:
    """What gives the term for each of the documents' `phrases`. A `table` from `kpgen.tag` has its own."""
    if isinstance(table, pd.DataFrame) and {"phrase", "term"} <= set(table.columns):
        terms = dict(table[["phrase", "term"]].dropna().itertuples(index=False))
        return lambda phrase: terms.get(phrase, phrase)
    concepts = Concepts()
    concepts.add(docs, phrases)
    return concepts.of


def _one_term(acronyms: list[_Acronym], variants: dict[str, str]) -> dict[str, str]:
    """The commonest of a concept's long forms and acronyms, for each of them.

    A doubtful acronym is never spelt out, since its record may mean something else. It becomes the term
    itself, or it stays apart if it is rare or has only two letters.
    """
    forms: Counter[str] = Counter()
    for acronym in acronyms:
        forms |= acronym.forms
    members = sum((acronym.spellings for acronym in acronyms if not acronym.is_doubtful), forms)
    votes: Counter[str] = Counter()
    for spelling, count in members.items():
        votes[variants.get(spelling, spelling)] += count
    doubtful = [acronym.spellings for acronym in acronyms if acronym.is_doubtful]
    if len(doubtful) == 1 and doubtful[0].total() * _MOST_COMMONER >= forms.total():
        term = _commonest(doubtful[0])
        if len(acronym_letters(term)) > 2:
            return dict.fromkeys(members + doubtful[0], term)
    if not votes:
        return {}
    term = _commonest(votes)
    if not is_acronym(term):  # a phrase in lower case never gains a capital
        term = _commonest(
            Counter({s: n for s, n in votes.items() if s in forms and not capitals(s)}) or votes
        )
    return dict.fromkeys(members, term)


def _commonest(counts: Counter[str]) -> str:
    """In a tie, a long form goes before its acronym."""
    return min(counts, key=lambda spelling: (-counts[spelling], is_acronym(spelling), spelling))


def _words(text: str) -> set[str]:
    return {singular(word) for word in tokenise(text) if len(word) > 2} - MINOR


def _foreign_key(languages: dict[str, str], phrase: str) -> str:
    """Outside English a stem, or a word without its accents, is often another word: marché, marche.

    Several words together are seldom so, which makes it safe to merge their inflections.
    """
    return phrase_key(phrase, languages[phrase]) if " " in phrase else _case_key(phrase)


def _case_key(phrase: str) -> str:
    return f"{spelling_key(phrase)}\n{phrase.lower()}"
