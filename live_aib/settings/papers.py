"""Settings of the papers' offline systems."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct

Method = Literal["live", "aib", "multistream", "hmm-gmm"]
Stream = Literal["mfcc", "tdoa", "modulation", "fdlp"]


class PaperSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The offline systems of the Information Bottleneck papers, for `diarize`."""

    method: Annotated[
        Method,
        Meta(description='"live" is the live engine. The papers\' systems are "aib", "multistream" and "hmm-gmm".'),
    ] = "live"
    streams: Annotated[
        tuple[Stream, ...],
        Meta(description='Any of "mfcc", "tdoa", "modulation" and "fdlp". Empty: those of the method\'s paper.'),
    ] = ()
    weights: Annotated[
        tuple[float, ...],
        Meta(description="A weight for each stream, in their order. Empty: those estimated on training meetings."),
    ] = ()
    chunk_seconds: Annotated[
        float,
        Meta(ge=0.5, le=30, description="Length of the uniform chunks that the Information Bottleneck clusters."),
    ] = 2.5
    beta: Annotated[
        float,
        Meta(gt=0, le=1e9, description="How much the information kept counts against a compact clustering."),
    ] = 10.0
    count_rule: Annotated[
        Literal["nmi", "mdl"],
        Meta(description='What finds the head count: normalised mutual information, "nmi", or code length, "mdl".'),
    ] = "nmi"
    nmi_threshold: Annotated[
        float,
        Meta(ge=0, le=1, description="Share of the information that the speakers must keep. 0: the estimated one."),
    ] = 0.0
    mdl_draws: Annotated[
        float,
        Meta(ge=0, le=1e6, description="How many independent frames a chunk is worth to MDL. 0: the estimated number."),
    ] = 0.0
    sequential: Annotated[
        bool,
        Meta(description='Whether "multistream" refines its clusters with the sequential Information Bottleneck.'),
    ] = True
    realign: Annotated[
        bool,
        Meta(description='Whether "aib" and "multistream" move the boundaries of the chunks by Viterbi realignment.'),
    ] = True
    min_turn_seconds: Annotated[
        float,
        Meta(ge=0.02, le=30, description='The least speech between two changes of speaker in "aib" and "hmm-gmm".'),
    ] = 2.5
    kl_turn_seconds: Annotated[
        float,
        Meta(ge=0.02, le=30, description='The same in the HMM-KL realignment of "multistream".'),
    ] = 1.0

    def __post_init__(self) -> None:
        if len(set(self.streams)) < len(self.streams):
            raise ValueError("streams names a stream twice")
        if self.weights and len(self.weights) != len(self.streams):
            raise ValueError("weights needs streams to be given too, and one weight for each of them")
        if self.weights and not (min(self.weights) >= 0 and 0 < sum(self.weights) < math.inf):
            raise ValueError("weights must be finite, none negative and not all 0")
