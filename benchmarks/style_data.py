"""The labelled documents that the shipped styles learn from, and the examples that training makes of them."""

import re
from collections import Counter, defaultdict
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import pandas as pd

import kpgen
from kpgen.corpus.documents import as_documents, readable
from kpgen.styles import ngrams as w
from kpgen.styles.encoder import loaded_tokenizer
from kpgen.styles.features import CHOSEN, EMPTY, GOLD, IN_GOLD, OCCURS, Memory, features_of
from kpgen.styles.labelled import prepared
from kpgen.styles.ngrams import hashes_of
from kpgen.styles.passages import Passage
from kpgen.styles.wording import LOWER, MODIFIER, NAME, NOUN, UPPER, VERB
from kpgen.text.presence import phrase_key

STYLES = ("author", "reader")
STYLE_OF = defaultdict(lambda: "author", {"inspec": "reader", "fr-termith": "reader"})
# Sponsors' keywords for clinical trials are too unlike authors' to teach a head.
ONLY_REMEMBERED = "trials"
# Sets in other languages, and those whose terms or purpose allow only measuring.
NEVER_TRAINED_ON = re.compile(r"(fr|de|zh)-.*|kpbiomed.*|mesh|news.*|krapivin-whole|semeval.*")
NEVER_READ = re.compile(r"(fr|de|zh)-.*|mesh|news.*|krapivin-whole")
# Benchmarks' splits that join the corpus, and how many of their last documents are held out.
BENCHMARKS = {
    ("inspec", "train"): 0,
    ("inspec", "validation"): 200,
    ("kp20k", "validation"): 400,
    ("krapivin", "validation"): 0,
    ("semeval2010", "train"): 144,
}
MOST_HELD_OUT = 600  # of one source
TAGGED_OF_A_SOURCE = 300  # documents whose parts of speech the probes learn from
UNKNOWN = -100  # the label that cross-entropy ignores


def documents(corpus):
    """Source, split, title, abstract and keyphrases of each document that is in no test split."""
    paths = sorted(corpus.glob("*.jsonl*"))
    tables = [read_split(path) for path in paths if not NEVER_READ.fullmatch(path.name.split(".")[0])]
    for (source, split), held_out in BENCHMARKS.items():
        table = kpgen.load(source, split)
        splits = np.where(np.arange(len(table)) < len(table) - held_out, "train", "validation")
        tables.append(table.assign(source=source, split=splits))
    docs = pd.concat(tables)[["source", "split", "title", "abstract", "keyphrases"]]
    assert not any(map(NEVER_TRAINED_ON.fullmatch, docs.loc[docs["split"] == "train", "source"]))

    docs = docs[docs["keyphrases"].map(len) > 0].sort_values("split", ascending=False, kind="stable")
    docs = docs[(docs["split"] == "train") | (docs.groupby(["source", "split"]).cumcount() < MOST_HELD_OUT)]
    titles = docs["title"].map(lambda title: "".join(_words(title)))
    docs = docs[~titles.duplicated().to_numpy() | (titles == "").to_numpy()]
    return without_test_documents(docs).reset_index(drop=True)


def read_split(path):
    source, split = path.name.split(".")[:2]
    table = pd.read_json(path, lines=True, dtype=False)
    table = table.assign(source=source, split=split, keyphrases=table["keyphrases"].map(cleaned_keywords))
    return table[["source", "split", "title", "abstract", "keyphrases"]]


def cleaned_keywords(typed):
    """Keywords without what typing them added: one run-on list, a final stop, an acronym in brackets."""
    parts = re.split(r"[.,;] ", typed[0]) if len(typed) == 1 else typed
    keywords = (re.sub(r" \([^()]*\)$", "", part.strip(" .,;\"'")) for part in parts)
    return [keyword for keyword in dict.fromkeys(keywords) if 0 < len(keyword.split()) <= 8]


def without_test_documents(docs):
    """Editions differ, so a document goes if it shares its title or a third of its six-word runs."""
    from kpgen.corpus.benchmarks import on_hand

    def runs(text):
        words = _words(text)
        return set(zip(*(words[at:] for at in range(6)), strict=False))

    names = {"inspec", "kp20k", "krapivin", "semeval2010"}
    names |= {name for name, splits in on_hand().items() if "test" in splits}
    tests = pd.concat(kpgen.load(name, "test") for name in sorted(names))
    titles = {"".join(_words(title)) for title in tests["title"]} - {""}
    known = set().union(*map(runs, tests["abstract"]))
    kept = [
        "".join(_words(title)) not in titles and len(own & known) <= len(own) / 3
        for title, own in zip(docs["title"], map(runs, docs["abstract"]), strict=True)
    ]
    print(f"{sum(kept):,} documents, without {len(kept) - sum(kept)} that are in a test split")
    return docs[kept]


def _words(text):
    return re.findall("[a-z]+", text.lower().replace("<digit>", ""))


def training_texts(docs):
    """The cleaned texts. One training text in eight is lower-cased and tokenized, as corpora often are."""
    texts = readable(as_documents(docs[["title", "abstract", "keyphrases"]]))
    flat = ((docs["split"] == "train") & (docs.index % 8 == 0)).to_numpy()
    for column in ("title", "abstract"):
        tokenized = texts[column].map(lambda text: re.sub(r"([-,.;:()/])(?!\d)", r" \1 ", text.lower()))
        texts[column] = texts[column].where(~flat, tokenized)
    return texts


def word_classes(docs, description):
    """For some training documents, spaCy's class of each word of the first passage, as a string of digits."""
    import spacy

    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    classes = dict.fromkeys(["JJ", "JJR", "JJS", "VBN", "VBG", "RB", "RBR", "RBS", "AFX"], MODIFIER)
    classes |= dict.fromkeys(["VB", "VBZ", "VBP", "VBD", "MD"], VERB)
    some = docs[docs["split"] == "train"].groupby("source").head(TAGGED_OF_A_SOURCE)
    found = {}
    for one in prepared(training_texts(some), loaded_tokenizer(description.encoder), description):
        text, words = one.passages[0].text, one.passages[0].words
        # In a title's capitals, every word would look like a proper noun.
        end = words.ends[words.are(w.TITLE)].max(initial=0)
        title = re.sub(r"\b[A-Z][a-z]+", lambda word: word[0].lower(), text[:end])
        tokens = nlp(title + text[end:])
        at = np.searchsorted([token.idx for token in tokens], words.starts, "right") - 1
        found[int(some.index[one.row])] = "".join(str(classes.get(tokens[int(i)].tag_, NOUN)) for i in at)
    return pd.Series(found).reindex(docs.index, fill_value="")


class Example(NamedTuple):
    """One passage. `features` are those without, and with, a memory of the document's own collection."""

    row: int
    passage: Passage
    features: tuple[np.ndarray, np.ndarray]
    gold: np.ndarray  # for each candidate
    words: np.ndarray  # the class and case of each word


class Corpus:
    """All that training reads. Its workers are forked, so that they share it."""

    def __init__(self, docs, description, processes):
        self.docs, self.description, self.tokenizer = docs, description, loaded_tokenizer(description.encoder)
        chunks = np.array_split(docs.index.to_numpy(), 128)
        self.labelled = {one.row: one for one in self._map(Corpus._prepared, chunks, processes)}
        self.docs = docs = docs.loc[list(self.labelled)]
        train = docs[docs["split"] == "train"]
        indexed = train["source"] == "inspec"
        self.general, self.indexers = (self._memory(train.index[rows]) for rows in (~indexed, indexed))
        self.bank = self._bank(train)
        self.phrases = self._phrases(train)
        self.cases = _Cases([self.labelled[row].passages[0] for row in train.index])
        draw = np.random.default_rng(0)
        groups = []
        for (_, split), rows in docs.groupby(["source", "split"]).groups.items():
            groups += self._collections(rows.to_numpy(), draw) if split == "train" else [rows.to_numpy()]
        self.examples = self._map(Corpus._examples, sorted(groups, key=len, reverse=True), processes)

    def memories(self, style):
        """Those that a shipped style holds."""
        kept = _common(self.general.counts).any(axis=1)
        general = self.general._replace(hashes=self.general.hashes[kept], counts=self.general.counts[kept])
        return self.indexers if style == "reader" else EMPTY, general

    def _map(self, work, parts, processes):
        if processes == 1:
            return [item for part in parts for item in work(self, part)]
        global _work
        _work = work.__get__(self)
        with get_context("fork").Pool(processes) as pool:
            return [item for items in pool.imap(_run, parts) for item in items]

    def _prepared(self, rows):
        found = (
            prepared(training_texts(self.docs.loc[rows]), self.tokenizer, self.description)
            if len(rows)
            else []
        )
        return [one._replace(row=int(rows[one.row])) for one in found]

    def _memory(self, rows):
        return EMPTY.learning(self.labelled[row].memory for row in rows)

    def _bank(self, train):
        """The hashes of the keywords that several documents share. Trials alone are not enough."""
        hashes, shares = [], []
        for row, source in train["source"].items():
            hashes.append(np.unique(self.labelled[row].gold))
            shares.append(np.full(len(hashes[-1]), 1 / 3 if source == ONLY_REMEMBERED else 1))
        distinct, at = np.unique(np.concatenate(hashes), return_inverse=True)
        shares = np.concatenate(shares)
        return distinct[(np.bincount(at, shares) > 1.99) & (np.bincount(at, shares == 1) > 0)]

    def _phrases(self, train):
        """The commonest wording of each keyword of the bank. Tokenized sources have lost their hyphens."""
        uses = Counter()
        for source, keywords in zip(train["source"], train["keyphrases"], strict=True):
            uses.update(dict.fromkeys(map(str.lower, keywords), 0.01 if source.startswith("kp20k") else 1))
        typed = [keyword for keyword, _ in reversed(uses.most_common())]
        wordings = dict(zip(hashes_of(map(phrase_key, typed)).tolist(), typed, strict=True))
        return [wordings.get(hash_, "") for hash_ in self.bank.tolist()]

    def _collections(self, rows, draw):
        """A source parted into collections like users' exports: half by a search for a keyword, half by lot.

        In the former one phrase is in every document, and so the head learns not to take it for a stop word.
        """
        having = defaultdict(set)
        counts = self.general.look_up(self.bank)
        topics = self.bank[(counts[:, CHOSEN] >= 8) & (counts[:, CHOSEN] > 0.08 * counts[:, OCCURS])]
        for row in rows:
            for topic in np.intersect1d(self.labelled[row].passages[0].candidates.hashes, topics, True):
                having[topic].add(row)
        groups, left = [], set(rows)
        for topic in draw.permutation(sorted(having)):
            if len(found := having[topic] & left) >= 25 and len(left) > len(rows) / 2:
                groups.append(np.array(sorted(found)))
                left -= found
        rest = draw.permutation(sorted(left))
        while len(rest):
            group, rest = np.split(rest, [int(np.exp(draw.uniform(np.log(10), np.log(2500))))])
            groups.append(group)
        return groups

    def _examples(self, rows):
        source, split = self.docs.loc[rows[0], ["source", "split"]]
        collection, examples = self._memory(rows), []
        for row in rows if source != ONLY_REMEMBERED else ():
            one = self.labelled[row]
            itself = one.memory if split == "train" else EMPTY
            # A user's collection is not among the general documents, so this one is taken out of them.
            if source == "inspec":
                settings = [(self.indexers, _Without(self.general, EMPTY))] * 2
            else:
                own = collection if split == "train" else EMPTY
                if self.description.function_words and split == "train" and row % 3 == 0:
                    itself = own = self.general  # as for a language that the memory has not seen
                settings = [
                    (EMPTY, _Without(self.general, itself)),
                    (collection, _Without(self.general, own)),
                ]
            classes = self.docs.at[row, "classes"]
            for passage, gold in zip(one.passages, one.labels(), strict=True):
                words, found = passage.words, passage.candidates
                features = [
                    features_of(words, found, both, [one.memory]).astype(np.float16) for both in settings
                ]
                labels = np.c_[np.full(len(words.stems), UNKNOWN), self.cases.labels(passage)].astype(np.int8)
                if passage is one.passages[0] and len(classes) == len(labels):
                    labels[:, 0] = list(map(int, classes))
                labels[words.are(w.MARK | w.FUNCTION)] = UNKNOWN
                examples.append(Example(row, passage, tuple(features), gold, labels))
        return examples

    def in_bank(self, hashes):
        """The row of each in the bank, where the row after the last stands for any other keyword."""
        at = np.searchsorted(self.bank, hashes).clip(max=len(self.bank) - 1)
        return np.where(self.bank[at] == hashes, at, len(self.bank))


def _run(part):
    return _work(part)


def _common(counts):
    """Counts without those of what is too rare for a shipped style to have room for."""
    common = (counts[:, OCCURS] >= 15) | (counts[:, GOLD] >= 2) | (counts[:, IN_GOLD] >= 3)
    return counts * (common | (counts[:, CHOSEN] > 0))[:, None]


class _Without(NamedTuple):
    """The general memory as it would be shipped, had it not seen some documents."""

    memory: Memory
    unseen: Memory

    @property
    def documents(self):
        return self.memory.documents

    def holds(self, _):
        return False

    def look_up(self, hashes):
        return _common(np.maximum(self.memory.look_up(hashes) - self.unseen.look_up(hashes), 0))


class _Cases:
    """Which capitals belong to names, going by how the corpus writes each word and pair inside sentences."""

    def __init__(self, passages):
        rows = [self._written(passage) for passage in passages if not passage.text.islower()]
        words, pairs, capital, both, free = map(np.concatenate, zip(*rows, strict=True))
        self.words, self.pairs = self._tally(words[free], capital[free]), self._tally(pairs[free], both[free])

    def labels(self, passage):
        words, pairs, capital, both, free = self._written(passage)
        (uses, capitals), (pair_uses, pair_capitals) = (
            memory.look_up(hashes)[:, :2].T for memory, hashes in ((self.words, words), (self.pairs, pairs))
        )
        named_pair = both & (pair_uses >= 3) & (pair_capitals > 0.9 * pair_uses)  # New York
        rare_pair = both & free & (pair_uses < 3)
        labels = np.where(capital & ((uses == 0) | rare_pair | np.roll(rare_pair, 1)), UNKNOWN, LOWER)
        labels[capital & ((capitals > 0.6 * uses) | named_pair | np.roll(named_pair, 1))] = NAME
        labels[passage.words.are(w.ACRONYM)] = UPPER
        uncased = passage.text.islower() | (passage.words.are(w.TITLE) & passage.text[:20].isupper())
        return np.where(uncased, UNKNOWN, labels)

    @staticmethod
    def _written(passage):
        words = passage.words
        capital = words.are(w.CAPITAL) & ~words.are(w.ACRONYM)
        free = ~(words.are(w.TITLE | w.ACRONYM) | np.roll(words.are(w.FULL_STOP | w.COLON), 1))
        return (
            words.stems,
            words.stems + 3 * np.roll(words.stems, -1),
            capital,
            capital & np.roll(capital, -1),
            free,
        )

    @staticmethod
    def _tally(hashes, flags):
        distinct, at, uses = np.unique(hashes, return_inverse=True, return_counts=True)
        return Memory(distinct, np.c_[uses, np.bincount(at, flags)].astype(np.int32), EMPTY.documents)
