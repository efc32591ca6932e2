"""NRC's YiSi program: its files and its numbers, from pairsift's own YiSi.

Like that program, it measures strings in bytes, folds case in ASCII alone, and ignores role labels
for recall.
"""

import string
from dataclasses import replace

import numpy as np

from pairsift.data_schemas.nrc import NrcSettings
from pairsift.data_schemas.settings import MAX_LENGTH
from pairsift.errors import PairsiftError
from pairsift.formats import nrc, storage
from pairsift.formats.parses import parses_for
from pairsift.formats.vectors import read_vectors
from pairsift.models.metrics import similarity
from pairsift.models.metrics.roles import Roles, count_labels
from pairsift.models.metrics.tokens import Tokens, Weights
from pairsift.models.metrics.yisi_family import Text, compare
from pairsift.models.products import unit_rows

ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def _lower(word: str) -> str:
    return word.translate(ASCII_LOWER)


def run_nrc_yisi(settings: NrcSettings) -> float:
    """Write the two score files, and give the document's score."""
    if not (settings.ref_file or settings.inp_file):
        raise PairsiftError("give --ref-file, --inp-file or both")
    sentence_file = settings.sntscore_file or f"{settings.hyp_file}.sntyisi"
    document_file = settings.docscore_file or f"{sentence_file}.docyisi"
    _check_files(settings, sentence_file, document_file)
    hypotheses, references, sources = (_read_side(settings, side) for side in ("hyp", "ref", "inp"))
    if settings.hyplexweight_type is None:
        weights = references[0].weights if references else _read_weights(settings, "ref", [])
        hypotheses = [replace(hypotheses[0], weights=weights)]
    within, across = _read_similarities(settings)
    counterparts = [(it, within) for it in references] + [(it, across) for it in sources]
    roles = _read_roles(settings, references + sources)
    framed = settings.mode == "features" or hypotheses[0].parses
    parts = compare(hypotheses[0], counterparts, settings.ngram_size, roles if framed else None)
    scores = parts.scores(settings.alpha, settings.beta)
    rows = scores[:, None]
    if settings.mode == "features":
        rows = np.hstack(np.dstack([parts.structure, parts.structure.sum(2), parts.flat]))  # type: ignore[call-overload]
    lines = "".join(" ".join(f"{value:.6g}" for value in row) + "\n" for row in rows.tolist())
    storage.write_bytes(storage.absolute(sentence_file), lines.encode())
    storage.write_bytes(storage.absolute(document_file), f"{scores.mean():.6g}\n".encode())
    return float(scores.mean())


def _paths(joined: str) -> list[str]:
    return list(filter(None, joined.split(":")))


def _check_files(settings: NrcSettings, *outputs: str) -> None:
    expected = len(nrc.read_lines(settings.hyp_file))
    if not expected:
        raise PairsiftError(f"{settings.hyp_file} is empty")
    others = _paths(settings.ref_file) + _paths(settings.inp_file)
    for path in others:
        if (count := len(nrc.read_lines(path))) != expected:
            raise PairsiftError(
                f"{path} has {count:,} lines, but {settings.hyp_file} has {expected:,}"
            )
    if set(map(storage.absolute, outputs)) & set(
        map(storage.absolute, [settings.hyp_file, *others])
    ):
        raise PairsiftError("a score file would overwrite an input")


def _paths_for(settings: NrcSettings, side: str, name: str, count: int) -> list[str]:
    if len(paths := _paths(settings.of_side(side, name))) != count:
        raise PairsiftError(
            f"--{side}{name.replace('_', '-')} needs a file for each in --{side}-file"
        )
    return paths


def _read_side(settings: NrcSettings, side: str) -> list[Text]:
    kind, files = settings.of_side(side, "_type"), _paths(settings.of_side(side, "_file"))
    if files and settings.lexsim_type == "emb" and kind == "word":
        raise PairsiftError(f"--lexsim-type emb needs --{side}-type contextual or uemb")
    reads_parses = settings.of_side(side, "srl_type")
    reads_parses = settings.hypsrl_type if reads_parses is None else reads_parses
    texts, all_units = [], []
    for number, path in enumerate(files):
        units = words = nrc.read_tokens(path)
        vectors = owners = parses = None
        if kind == "uemb":
            units = nrc.read_tokens(_paths_for(settings, side, "unit_file", len(files))[number])
            vectors, owners = nrc.read_unit_vectors(
                _paths_for(settings, side, "idemb_file", len(files))[number], units
            )
        elif kind == "contextual":
            units, vectors, owners = _encode(settings, [" ".join(it) for it in words])
        if len(units) != len(words) or max(map(len, units)) > MAX_LENGTH:
            raise PairsiftError(
                f"{path} must have a line of up to {MAX_LENGTH:,} tokens for each line of units"
            )
        if reads_parses:
            parses = list(
                parses_for(
                    _paths_for(settings, side, "srl_path", len(files))[number], map(str, words)
                )
            )
        tokens = Tokens.of(units, None if vectors is None else unit_rows(vectors))
        texts.append(Text(tokens, Weights(), parses, owners))
        all_units += units
    weights = _read_weights(settings, side, all_units) if files else Weights()
    return [replace(text, weights=weights) for text in texts]


def _encode(
    settings: NrcSettings, sentences: list[str]
) -> tuple[list[list[str]], np.ndarray, list[list[int]]]:
    from pairsift.models.encoder.encoder import Encoder  # loads torch

    name, _, layer = settings.context_config.rpartition(":")
    if not name or not layer.removeprefix("-").isdecimal():
        raise PairsiftError("--context-config is a model and a layer, as in roberta-large:-6")
    encoder = Encoder.load(name, device=settings.device, precision=settings.precision)
    [layered] = encoder.encode_layers(
        encoder.subwords(sentences), [encoder.spec.layer_number(int(layer))]
    )
    return encoder.subwords.spell(sentences), layered.tokens, encoder.subwords.words_of(sentences)


def _read_weights(settings: NrcSettings, side: str, own: list[list[str]]) -> Weights:
    kind, path = settings.of_side(side, "lexweight_type"), settings.of_side(side, "lexweight_path")
    if kind == "file":
        return Weights(*nrc.read_counts(_paths_for(settings, side, "lexweight_path", 1)[0]), _lower)
    if kind == "learn":
        given = [sentence for name in _paths(path) for sentence in nrc.read_tokens(name)]
        return Weights.learn(given if path else own, _lower)
    return Weights()


def _read_similarities(
    settings: NrcSettings,
) -> tuple[similarity.Similarity, similarity.Similarity]:
    """Against a reference, and against the source."""
    kind = settings.lexsim_type
    if settings.inp_file and kind in ("exact", "lcs", "w2v"):
        raise PairsiftError(
            f"--lexsim-type {kind} cannot compare two languages, so it takes no --inp-file"
        )
    plain: dict[str, similarity.Similarity] = {
        "exact": similarity.exact,
        "lcs": similarity.Substring(in_bytes=True),
        "emb": similarity.contextual,
    }
    if kind in plain:
        return plain[kind], plain[kind]
    if not settings.outlexsim_path or (settings.inp_file and not settings.inplexsim_path):
        raise PairsiftError(
            f"--lexsim-type {kind} needs --outlexsim-path, and with a source, --inplexsim-path"
        )

    def table(path: str) -> similarity.VectorTable:
        return similarity.VectorTable(*read_vectors(path, 2**62, binary=path.endswith("bin")))

    target = table(settings.outlexsim_path)
    within = similarity.Static(target, target, _lower)
    if not settings.inp_file:
        return within, within
    if kind == "biw2v":
        return within, replace(within, left=table(settings.inplexsim_path))
    entries = (line.split() for line in nrc.read_lines(settings.inplexsim_path))
    return within, replace(within, renamed={it[0]: it[1] for it in entries if len(it) > 1})


def _read_roles(settings: NrcSettings, counterparts: list[Text]) -> Roles:
    roles = Roles(by_coverage=settings.frameweight_type == "coverage", check_recall=False)
    if path := settings.labelconfig_path:
        lines = list(filter(None, map(str.split, nrc.read_lines(path))))
        classes = {label: number for number, labels in enumerate(lines) for label in labels}

        def classify(label: str) -> int:
            if label not in classes:
                raise PairsiftError(f"the role label {label!r} is not in {path}")
            return classes[label]

        roles = replace(roles, classify=classify, classes=len(lines))
    match settings.weightconfig_path:
        case "":
            labels = count_labels(parse for text in counterparts for parse in text.parses or ())
            return replace(roles, weights=roles.estimate_weights(labels))
        case "uniform":
            return replace(roles, weights=[1] * roles.classes)
        case "lexweight":
            return roles
        case file:
            return replace(roles, weights=nrc.read_numbers(file, roles.classes))
