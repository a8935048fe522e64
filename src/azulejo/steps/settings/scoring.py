"""Settings of the steps that measure, score and report."""

from typing import Any

from azulejo.strict import Strict


class OwnCode(Strict):
    function: str
    # A digest of its file, and of those that it imports.
    code: str


class Measuring(Strict):
    # Of each reference or tile; empty where its symmetry decides.
    layings: dict[str, str]
    # The hashes of the references' masks.
    masks: dict[str, str]
    # The folders of the sets that join with a few seeds.
    joined: list[str]
    own: dict[str, OwnCode]


class Embedding(Strict):
    models: dict[str, str]


class SpaceFitting(Strict):
    encoder: str
    size: int
    weights: list[float]
    # The hash of a pinned space.
    pinned: str | None


class Labelling(Strict):
    labels: dict[str, str]


class Summarising(Strict):
    # The backbone's and the encoder's names and the study's caveats, for every table and figure.
    labels: dict[str, str]
    # The config's methods, in the order of every figure.
    methods: list[dict[str, Any]]
    # The user's own measures.
    measures: list[dict[str, Any]]
    # The references' labels.
    tiles: dict[str, str]


class Illustrating(Summarising):
    # The references on the plates, each with the seed that the user chose, if any.
    plates: dict[str, int | None]


class CopyCheck(Strict):
    training: list[str]
    # One tile of each design that no LoRA saw.
    unseen: list[str]


class Scoring(Summarising):
    # Each LoRA's training tiles.
    trained_on: dict[str, list[str]]


class Experimenting(Scoring):
    name: str
    # A digest of the experiment's module.
    code: str
    # Of the image sets that it scores.
    folders: list[str]
    # Its section of the config, what its plan found out, and the hashes of the files that it reads.
    section: dict[str, Any]
    details: dict[str, Any]
    sources: dict[str, str]


class Questionnaire(Strict):
    choices: int
    ratings: int


class Rating(Strict):
    labels: dict[str, str]
    # Hashes of the response files, and of the pictures beside them.
    responses: dict[str, str]
    pictures: dict[str, str]
    models: dict[str, str]


class Reporting(Illustrating):
    loras: dict[str, dict[str, Any]]
    limits: list[str]
    # The keys of the config that the methods paragraph describes.
    design: dict[str, Any]


class Provenance(Strict):
    config: dict[str, Any]
    local_models: dict[str, str]
