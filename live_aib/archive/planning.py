"""Giving each recording its own session folder, and the same one in every run."""

import hashlib
import json
import os
import uuid
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from live_aib.archive.catalog import load_turns, match, recording_ids
from live_aib.archive.finding import Found, names_of
from live_aib.archive.job import Job, is_free, read_origin

_LONGEST_NAME = 255  # bytes, on common file systems


def plan_jobs(recordings: Sequence[Found], out: Path, speech: Path | None = None) -> list[Job]:
    """A job for each recording, the largest first, so that no worker is left alone with a long one at the end."""
    identities = [_identity(found) for found in recordings]
    choices = [_choices(found, identity) for found, identity in zip(recordings, identities, strict=True)]
    wanted = Counter(name.casefold() for names in choices for name in set(names))
    labels = load_turns(speech) if speech else []
    labelled = match(
        [recording_ids(found.place) for found in recordings], labels, alone=bool(speech and speech.is_file())
    )
    jobs = []
    for found, identity, names, label in zip(recordings, identities, choices, labelled, strict=True):
        folders = [out.absolute() / name for name in names]
        own = (folder for folder in folders if read_origin(folder).get("files") == identity)
        free = (folder for folder in folders if wanted[folder.name.casefold()] == 1 and is_free(folder))
        jobs.append(
            Job(
                files=found.files,
                identity=identity,
                folder=next(own, None) or next(free, folders[-1]),
                size=sum(file.stat().st_size for file in found.files if file.is_file()),
                speech=[(turn.start, turn.end) for turn in label.labels] if label else None,
                refusal=f"{speech} has no labels for it; add them or leave it out" if speech and not label else "",
            )
        )
    return sorted(jobs, key=lambda job: -job.size)


def _identity(found: Found) -> list[str]:
    """What makes it the same recording in a later run. A pipe never is."""
    return [os.path.realpath(file) if file.is_file() else uuid.uuid4().hex for file in found.files]


def _choices(found: Found, identity: list[str]) -> list[str]:
    """Names for its folder, from the plainest to one that no other recording has."""
    name, longer = names_of(found.place)
    digest = hashlib.sha256(json.dumps([str(found.place), identity]).encode()).hexdigest()[:8]
    names = [name, longer, f"{name}-{found.files[0].suffix.lstrip('.')}", f"{name[:50]}-{digest}"]
    return [name for name in names if 0 < len(os.fsencode(name)) <= _LONGEST_NAME]
