"""Groups short free texts by the words that they share. No categories are given beforehand."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

MOST_CLUSTERS = 12
_MOST_LINKED = 1000  # linkage is quadratic, so further texts join the nearest cluster
_MOST_TERMS = 2000
_LEAST_SIMILARITY = 0.15  # mean cosine within a cluster
_TOPICS_TO_GENERALISE = 4
_WORD = re.compile(r"[^\W\d_]{3,}")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|(?<!s)s)$")
_DOUBLED = re.compile(r"(\w)\1$")
_TELLING = {
    "first",
    "last",
    "empty",
    "never",
    "nothing",
    "off",
    "top",
    "bottom",
    "twice",
    "name",
}  # stop words elsewhere


@dataclass(frozen=True)
class Cluster:
    members: list[int]  # indexes of texts, the most typical first
    terms: list[str]


def cluster_texts(texts: Sequence[str], topics: Sequence[str]) -> list[Cluster]:
    """Clusters of two or more texts, largest first. A text like no other is in none.

    `topics` gives each text's task. Given several, a word used of only one task is dropped: such words would group
    failures by what the task was about, and not by what went wrong.
    """
    if len(texts) < 2:
        return []
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    documents = _telling_words(_words(texts), topics)
    if not any(documents):
        return []
    vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, max_features=_MOST_TERMS)
    vectors = vectorizer.fit_transform(documents)
    worded = np.flatnonzero(vectors.getnnz(axis=1)).tolist()
    groups = _link(vectors, sorted(random.Random(0).sample(worded, min(len(worded), _MOST_LINKED))))
    if not groups:
        return []
    centres = normalize(np.vstack([np.asarray(vectors[group].mean(axis=0)) for group in groups]))
    similarity = vectors @ centres.T
    nearest = np.where(similarity.max(axis=1) >= 2 * _LEAST_SIMILARITY, similarity.argmax(axis=1), -1)
    terms = vectorizer.get_feature_names_out()
    clusters = [
        Cluster(
            members=sorted(np.flatnonzero(nearest == number).tolist(), key=similarity[:, number].item, reverse=True),
            terms=[str(terms[i]) for i in np.argsort(-centre, kind="stable")[:4] if centre[i] > 0],
        )
        for number, centre in enumerate(centres)
    ]
    return sorted((c for c in clusters if len(c.members) > 1), key=lambda cluster: -len(cluster.members))


def _words(texts: Sequence[str]) -> list[list[str]]:
    """Without idle words, and with drops, dropped and dropping all as the commonest of them."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    idle = (ENGLISH_STOP_WORDS - _TELLING) | {"agent", "task", "did", "does"}
    documents = [[word for word in _WORD.findall(text.casefold()) if word not in idle] for text in texts]
    commonest: dict[str, str] = {}
    uses = Counter(word for words in documents for word in words).most_common()
    form = {word: commonest.setdefault(_DOUBLED.sub(r"\1", _ENDING.sub("", word)), word) for word, _ in uses}
    return [[form[word] for word in words] for words in documents]


def _telling_words(documents: list[list[str]], topics: Sequence[str]) -> list[list[str]]:
    if len(set(topics)) < _TOPICS_TO_GENERALISE:
        return documents
    uses = {(word, topic) for words, topic in zip(documents, topics, strict=True) for word in words}
    spread = Counter(word for word, _ in uses)
    # A text with too little left keeps its own words, and can still join others of its task.
    return [shared if len(shared := [w for w in words if spread[w] > 1]) >= 3 else words for words in documents]


def _link(vectors: Any, rows: list[int]) -> list[list[int]]:
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.metrics.pairwise import cosine_distances

    if len(rows) < 2:
        return []
    linkage = AgglomerativeClustering(
        n_clusters=None, metric="precomputed", linkage="average", distance_threshold=1 - _LEAST_SIMILARITY
    )
    groups = defaultdict(list)
    for row, label in zip(rows, linkage.fit_predict(cosine_distances(vectors[rows])), strict=True):
        groups[label].append(row)
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)[:MOST_CLUSTERS]
