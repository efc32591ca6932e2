import gzip

import fasttext
import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.stats import ortho_group

from pairsift import PairsiftError
from pairsift.formats.vectors import read_vectors, write_vectors
from pairsift.models.learned.mahalanobis import Mahalanobis
from pairsift.models.learned.static import StaticScorer
from pairsift.models.learned.word_vectors import Spaces, WordVectors, map_spaces
from tests.helpers import make_pairs, toy_corpus


def precision_at_one(spaces, entries):
    sources, targets = (
        space.numbers(words)
        for space, words in zip(
            (spaces.source, spaces.target), zip(*entries, strict=True), strict=True
        )
    )
    return ((spaces.source.vectors[sources] @ spaces.target.vectors.T).argmax(1) == targets).mean()


def test_bivec_translates_words_and_is_seeded():
    rows, dictionary = toy_corpus(3000, words=100)
    first, second = (StaticScorer.learn(make_pairs(rows)).spaces for _ in range(2))
    assert precision_at_one(first, dictionary.items()) > 0.9
    np.testing.assert_array_equal(first.source.vectors, second.source.vectors)


def test_mapping_undoes_a_rotation():
    entries = list(toy_corpus(1)[1].items())
    vectors = np.random.default_rng(0).normal(size=(len(entries), 20))
    source = WordVectors.of([it[0] for it in entries], vectors)
    target = WordVectors.of(
        [it[1] for it in entries], vectors @ ortho_group.rvs(20, random_state=0)
    )
    assert precision_at_one(Spaces(source, target), entries) < 0.1
    assert precision_at_one(map_spaces(source, target, entries[:40]), entries[40:]) == 1
    with pytest.raises(PairsiftError, match="only 0 of its 40"):
        map_spaces(target, source, entries[:40])


def test_static_yisi_by_hand():
    pairs = make_pairs([("Die Katze Mimi", "die cat Mimi"), ("Katze", "dog")])
    german = WordVectors.of(
        ["die", "Katze", "katze", "zu_Hause"],
        np.array([[1, 0], [0, 2], [9, 9], [1, 1]]),
        pairs.source.words.hashes,
    )
    english = WordVectors.of(
        ["die", "cat"], np.array([[-1, 0], [0.6, 0.8]]), pairs.target.words.hashes
    )
    scorer = StaticScorer.over(Spaces(german, english), pairs)
    once, twice, never = np.log2(1 + 3 / 2), 1.0, 2.0
    found = scorer.score(pairs)
    assert found["yisi2_bivec_recall"] == pytest.approx(
        [np.average([0.6, 0.8, 1], weights=[once, twice, never]), 0]
    )
    assert found["yisi2_bivec_precision"][0] == pytest.approx(
        np.average([0, 0.8, 1], weights=[once, once, never])
    )
    found = scorer.score_translations(pairs.with_translation(["The CAT", None]))
    assert found["yisi1_precision"] == pytest.approx([once / (once + never), np.nan], nan_ok=True)


def test_mahalanobis_equals_the_whitened_form():
    random = np.random.default_rng(0)
    x = random.normal(size=(500, 3))
    y = x @ random.normal(size=(3, 4)) + 0.5 * random.normal(size=(500, 4)) + 7
    model = Mahalanobis.learn(x, y)
    whiten = sqrtm(model.precision)
    a, b = (x - x.mean(0)) @ whiten[:3], (y - y.mean(0)) @ whiten[3:]
    ratio = ((a + b) ** 2).sum(1) / ((a**2).sum(1) + (b**2).sum(1))
    np.testing.assert_allclose(model.score(x, y), 1 - ratio / 2)
    assert model.score(x, y).mean() > 0.7
    assert model.score(x, y[::-1]).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("name", ["words.vec", "words.bin"])
def test_vector_files(tmp_path, name):
    words, path = ["größe", "語", "a\xa0b"], tmp_path / name
    vectors = np.array([[1, 2.5], [np.frombuffer(b" \n @", "<f4")[0], 0], [-1e-5, 3]], "f")
    write_vectors(str(path), words, vectors)
    packed = tmp_path / f"{name}.gz"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    for file in (path, packed):
        assert read_vectors(str(file))[0] == words
        np.testing.assert_allclose(read_vectors(str(file))[1], vectors, rtol=1e-5)
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(PairsiftError, match="not a word2vec"):
        read_vectors(str(path))


def test_a_fasttext_model_is_read_as_vectors(tmp_path):
    (tmp_path / "text").write_text("\n".join(row[0] for row in toy_corpus(300, words=20)[0]))
    options = {"dim": 10, "bucket": 100, "epoch": 1, "thread": 12, "verbose": 0}
    model = fasttext.train_unsupervised(str(tmp_path / "text"), **options)
    model.save_model(str(tmp_path / "model.bin"))
    words, vectors = read_vectors(str(tmp_path / "model.bin"))
    assert words == model.words
    np.testing.assert_array_equal(vectors[3], model[words[3]])
