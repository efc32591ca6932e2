"""The options of NRC's YiSi program."""

from typing import Any, Literal

from pairsift.data_schemas.options import Settings, option
from pairsift.data_schemas.settings import Precision

WeightType = Literal["uniform", "learn", "file"]
ParseType = Literal["", "read"]
TextType = Literal["word", "uemb", "contextual"]
ALIASES = {
    "n": "ngram_size",
    "lexweight_type": "reflexweight_type",
    "lexweight_path": "reflexweight_path",
    "srl_type": "hypsrl_type",
    "srl_path": "hypsrl_path",
    "outsrl_type": "hypsrl_type",
    "outsrl_path": "hypsrl_path",
}


def _file(text: str) -> Any:
    return option("", text, "FILE")


class NrcSettings(Settings):
    """NRC's options"""

    hyp_file: str = option(..., "hypotheses, tokenised", "FILE")
    ref_file: str = _file("references; several are joined by colons")
    inp_file: str = _file("sources")
    sntscore_file: str = _file("each sentence's score (default: HYP.sntyisi)")
    docscore_file: str = _file("their mean (default: the sentence scores' name and .docyisi)")
    mode: Literal["yisi", "features"] = option("yisi", "features writes the score's parts")
    lexsim_type: Literal["exact", "lcs", "w2v", "biw2v", "emapw2v", "ibmw2v", "emb"] = option(
        "exact", "the token similarity"
    )
    outlexsim_path: str = _file("the target language's word vectors")
    inplexsim_path: str = _file("the source language's word vectors, or a word list")
    phrasesim_type: str = option("nwpr", "has no effect", "NAME")
    ngram_size: int = option(0, "n, which must be given", "N", ge=1, le=100, validate_default=True)
    alpha: float = option(0.5, "the weight of recall", "X", ge=0, le=1)
    beta: float = option(0.0, "the weight of the semantic frames", "X", ge=0, le=1)
    reflexweight_type: WeightType = option("uniform", "the references' word weights")
    hyplexweight_type: WeightType | None = option(None, "the hypotheses' (default: the same table)")
    inplexweight_type: WeightType = option("uniform", "the sources'")
    reflexweight_path: str = _file("text to learn the references' weights from, or counts")
    hyplexweight_path: str = _file("likewise for the hypotheses")
    inplexweight_path: str = _file("likewise for the sources")
    refsrl_type: ParseType | None = option(None, "whether to read parses (default: as hypsrl-type)")
    hypsrl_type: ParseType = option("", "whether to read the hypotheses' parses")
    inpsrl_type: ParseType = option("", "whether to read the sources' parses")
    refsrl_path: str = _file("the references' parses")
    hypsrl_path: str = _file("the hypotheses' parses")
    inpsrl_path: str = _file("the sources' parses")
    labelconfig_path: str = _file("a class of role labels on each line")
    weightconfig_path: str = _file("a weight for each class, or uniform, or lexweight")
    frameweight_type: Literal["coverage", "uniform"] = option("coverage", "how frames are weighed")
    ref_type: TextType = option("word", "the references' tokens")
    hyp_type: TextType = option("word", "the hypotheses' tokens")
    inp_type: TextType = option("word", "the sources' tokens")
    refunit_file: str = _file("the references' subwords")
    hypunit_file: str = _file("the hypotheses' subwords")
    inpunit_file: str = _file("the sources' subwords")
    refidemb_file: str = _file("the references' subword vectors")
    hypidemb_file: str = _file("the hypotheses' subword vectors")
    inpidemb_file: str = _file("the sources' subword vectors")
    context_config: str = option("bert-base-multilingual-cased:-4", "the encoder", "MODEL:LAYER")
    device: str = option("auto", "auto, cpu, cuda or cuda:N", "DEVICE")
    precision: Precision = option("float32", "the encoder's arithmetic")

    def of_side(self, side: str, name: str) -> Any:
        """`of_side("ref", "srl_path")` is refsrl-path."""
        return getattr(self, side + name)
