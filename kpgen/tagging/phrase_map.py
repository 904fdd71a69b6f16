"""A map of a collection's phrases: which occur together, their clusters, and VOSviewer's files."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.atomic import check_outputs, replacing
from kpgen.readers.listing import list_files
from kpgen.report.escaping import spreadsheet
from kpgen.tagging.highlight import counted

SIZE, LARGEST = 80, 1000  # phrases. VOSviewer numbers its clusters up to 1,000
FEWEST_RECORDS, FEWEST_PHRASES = 30, 10
FILES = ("map.txt", "network.txt")
_PHRASES = ["phrase", "records", "cluster", "x", "y", "year"]
_LINKS = ["source", "target", "records", "strength"]
# Louvain's result depends on the order in which it visits the phrases, so the best of many starts is taken.
_STARTS, _LINKS_VISITED = 100, 200_000


@dataclass(frozen=True, repr=False, eq=False)
class PhraseMap:
    """Two tables. Where there is too little to map, both are empty and the `note` says why.

    phrases: phrase, records, cluster (from 1, the largest first), x, y, the records' mean year and any uri.
    links: source, target, the records that have both, and strength: how many times chance that is.
    """

    phrases: pd.DataFrame
    links: pd.DataFrame
    note: str

    def __bool__(self) -> bool:
        return not self.phrases.empty

    def __repr__(self) -> str:
        return self.note

    def clusters(self) -> pd.DataFrame:
        """A row for each cluster: a `name` made of its three commonest phrases, and all its `phrases`."""
        members = self.phrases.groupby("cluster")["phrase"].agg(list)
        rows = [(cluster, "; ".join(own[:3]), own) for cluster, own in members.items()]
        return pd.DataFrame(rows, columns=["cluster", "name", "phrases"])

    def main_links(self, each: int = 3) -> pd.DataFrame:
        """The links worth drawing: each phrase's furthest above chance, in standard deviations."""
        expected = self.links["records"] / self.links["strength"]
        ranked = self.links.assign(excess=(self.links["records"] - expected) / expected**0.5)
        ends = ranked.melt("excess", ["source", "target"], value_name="phrase", ignore_index=False)
        best = ends.sort_values("excess", ascending=False, kind="stable").groupby("phrase").head(each)
        return self.links[self.links.index.isin(best.index)]

    def save(self, folder: str | Path) -> list[Path]:
        """Write VOSviewer's map file and network file, as section 4.1 of its manual has them."""
        paths = files_in(folder)
        if not self:
            stale = f" The files in {folder} are from an earlier run." * any(map(Path.exists, paths))
            warnings.warn(f"{self.note}{stale}", stacklevel=2)
            return []
        paths[0].parent.mkdir(exist_ok=True)
        phrases = self.phrases.set_index("phrase")
        ids = pd.Series(range(1, len(phrases) + 1), phrases.index)
        ends = self.links.melt("records", ["source", "target"]).groupby("value")["records"]
        items = pd.DataFrame(
            {
                "id": ids,
                "label": ids.index.to_series().map(_label),
                "x": phrases["x"].map("{:.4f}".format),
                "y": phrases["y"].map("{:.4f}".format),
                "cluster": phrases["cluster"],
                "weight<Occurrences>": phrases["records"],
                "weight<Links>": ends.size(),
                "weight<Total link strength>": ends.sum(),
            },
            index=ids.index,
        )
        if phrases["year"].notna().all():
            items["score<Avg. pub. year>"] = phrases["year"].round(2)
        if "uri" in phrases:
            items["url"] = phrases["uri"].map(_label)
        _write(paths[0], [items.columns, *items.to_numpy()])
        # Plain counts, since VOSviewer turns them into association strengths itself.
        _write(paths[1], ((ids[a], ids[b], records) for a, b, records, _ in self.links.to_numpy()))
        return paths


def phrase_map(uses: Any, phrases: pd.DataFrame, resolution: float, seed: int) -> PhraseMap:
    """The map of `phrases` (phrase, records, year), which are the columns of the sparse matrix `uses`."""
    import networkx as nx

    total, records = uses.shape[0], phrases["records"].to_numpy()
    if total < FEWEST_RECORDS:
        return _none(f"it needs {FEWEST_RECORDS} records with phrases, and the collection has {total}")
    together = np.triu((uses.T @ uses).toarray(), 1)
    # Association strength (van Eck and Waltman 2009), scaled so that independent phrases have 1.
    strength = together * total / np.outer(records, records.astype(float))
    linked = sorted(max(nx.connected_components(nx.from_numpy_array(together)), key=len, default=()))
    if len(linked) < FEWEST_PHRASES:
        return _none(f"fewer than {FEWEST_PHRASES} phrases recur and are linked by shared records")
    together, strength = (matrix[np.ix_(linked, linked)] for matrix in (together, strength))
    cluster = _clusters(strength, resolution, seed)
    x, y = _layout(strength, cluster, seed).T
    found = phrases.iloc[linked].reset_index(drop=True).assign(cluster=cluster, x=x, y=y)[_PHRASES]
    names, (a, b) = found["phrase"].to_numpy(), together.nonzero()
    links = pd.DataFrame(dict(zip(_LINKS, (names[a], names[b], together[a, b], strength[a, b]), strict=True)))
    note = (
        f"The map has {len(found):,} phrases in {counted(cluster.max(), 'cluster')}. "
        f"Each is in at least {found['records'].min():,} records."
    )
    if apart := len(phrases) - len(found):
        note += f" Left out, since no record links them to these: {counted(apart, 'phrase')}."
    return PhraseMap(found, links, note)


def commonest(records: np.ndarray, size: int) -> int:
    """How many phrases to map, of those with these falling counts: all that reach some number of records.

    That rule can be stated in a paper. A tie is broken only if little would be left otherwise.
    """
    recurring = int((records > 1).sum())
    if recurring <= size:
        return recurring
    above = int((records > records[size]).sum())
    return above if above >= max(size / 4, FEWEST_PHRASES) else size


def check_size(size: int) -> None:
    if not isinstance(size, int | np.integer) or not FEWEST_PHRASES <= size <= LARGEST:
        raise ValueError(f"a map's size is from {FEWEST_PHRASES} to {LARGEST:,} phrases, not {size!r}.")


def files_in(folder: str | Path) -> list[Path]:
    return [Path(folder).expanduser() / name for name in FILES]


def check_folder(
    folder: str | Path, outputs: list[Path], inputs: list[Path], others: list[Path]
) -> set[Path]:
    """As `export.check_paths`, for a map's folder. Gives an earlier map's files, which are no records."""
    paths = files_in(folder)
    if not paths[0].parent.exists():
        check_outputs([paths[0].parent, *outputs], [])
        return set()
    if not paths[0].parent.is_dir():
        raise OSError(f"a map is two files in a folder, and {folder} is not a folder. Give another name.")
    is_earlier = paths[0].is_file() and paths[0].read_bytes().startswith(b"id\tlabel\t")
    earlier = {path.resolve() for path in paths if is_earlier}
    check_outputs(paths, [*list_files(inputs, earlier), *others])
    return earlier


def _none(reason: str) -> PhraseMap:
    return PhraseMap(
        pd.DataFrame(columns=_PHRASES), pd.DataFrame(columns=_LINKS), f"There is no map: {reason}."
    )


def _clusters(strength: np.ndarray, resolution: float, seed: int) -> np.ndarray:
    import networkx as nx

    graph = nx.from_numpy_array(strength)
    starts = (
        nx.community.louvain_communities(graph, resolution=resolution, seed=_STARTS * seed + start)
        for start in range(np.clip(_LINKS_VISITED // graph.size(), 3, _STARTS))
    )
    best = max(starts, key=lambda groups: nx.community.modularity(graph, groups, resolution=resolution))
    cluster = np.zeros(len(graph), int)
    for number, members in enumerate(sorted(best, key=lambda members: (-len(members), min(members))), 1):
        cluster[list(members)] = number
    return cluster


def _layout(strength: np.ndarray, cluster: np.ndarray, seed: int) -> np.ndarray:
    import networkx as nx

    # Every phrase pulls equally hard in all, so that two rare ones do not fall on one spot.
    pull = np.sqrt(strength + strength.T)
    pull /= np.sqrt(np.outer(pull.sum(0), pull.sum(0)))
    same = cluster[:, None] == cluster
    pull += same / same.sum(0)  # and each cluster stays in one piece
    np.fill_diagonal(pull, 0)
    places = nx.spring_layout(nx.from_numpy_array(pull), iterations=300, seed=seed, method="force")
    xy = np.array(list(places.values()))
    xy = xy @ np.linalg.eigh(np.cov(xy.T))[1][:, ::-1]  # the longer side lies across the page
    return (xy * np.where(xy[0] > 0, -1, 1) / abs(xy).max()).round(4)


def _label(phrase: str) -> str:
    """The manual has no escape for a double quote. It suggests editing the files in a spreadsheet."""
    text = str(spreadsheet(" ".join(phrase.replace('"', "'").split())))
    return f'"{text}"' if "," in text or ";" in text else text


def _write(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines("\t".join(map(str, row)) + "\n" for row in rows)
