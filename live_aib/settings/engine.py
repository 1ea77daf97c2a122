"""Settings of the diarizer itself."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct


class EngineSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How audio becomes turns."""

    latency: Annotated[
        float,
        Meta(ge=0.4, le=60, description="Seconds until every instant has a label. More delay costs less CPU."),
    ] = 1.0
    speakers: Annotated[
        int | str,
        Meta(description='The head count: "auto" finds it; or give a number, or a range such as "2-6".'),
    ] = "auto"
    geometry: Annotated[
        tuple[tuple[float, ...], ...],
        Meta(description="[x, y] or [x, y, z] in metres for each channel heard. Only bearings need it."),
    ] = ()
    horizon_seconds: Annotated[
        float,
        Meta(ge=30, le=7200, description="How far back boundaries are still corrected. Older turns follow merges."),
    ] = 600.0
    model_dir: Annotated[
        str,
        Meta(description="A folder that holds the segmentation model. Empty: download it once from the hub."),
    ] = ""
    voice_model: Annotated[
        str,
        Meta(description="A WeSpeaker or 3D-Speaker model in ONNX, as a path or a hub id, for one more stream."),
    ] = ""
    extra_streams: Annotated[
        tuple[Literal["modulation", "fdlp"], ...],
        Meta(description='The papers\' long-term streams to add to re-clustering: "modulation", "fdlp".'),
    ] = ()
    count_rule: Annotated[
        Literal["same-person", "nmi", "mdl"],
        Meta(description='What finds the head count: the fitted "same-person" test, or the papers\' "nmi" or "mdl".'),
    ] = "same-person"

    def __post_init__(self) -> None:
        self.head_count()
        if any(len(position) not in (2, 3) for position in self.geometry):
            raise ValueError("geometry needs [x, y] or [x, y, z] in metres for each microphone")

    def head_count(self) -> tuple[int, int | None]:
        """The fewest and the most speakers allowed; None for no cap."""
        if self.speakers == "auto":
            return 1, None
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", str(self.speakers))
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise ValueError(f'speakers must be "auto", a number from 1 or a range such as 2-6, not {self.speakers!r}')
        return int(match[1]), int(match[2] or match[1])
