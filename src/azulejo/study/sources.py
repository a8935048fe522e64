"""Where the files and models named in the config are, and what they are."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files.paths import as_typed, slug
from azulejo.files.store import mark_as_pinned
from azulejo.files.weights import NETWORK
from azulejo.steps import fetch
from azulejo.study.config import Config
from azulejo.study.job import Job, Model
from azulejo.versions import version_of

_HUB_ID = re.compile(r"(\w[\w.-]*/[\w.-]+)(?:@([\w./-]+))?")
_WEIGHTS = (".safetensors", ".ckpt", ".pth", ".bin")


class Sources:
    def __init__(self, config: Config, inventory: Inventory, workflow_folder: Path) -> None:
        self.config, self.inventory, self.workflow_folder = config, inventory, workflow_folder
        self.models: dict[tuple[str, str], Model] = {}
        # On what the user's files hold that is not read, or may not be read as meant.
        self.remarks: list[str] = []

    def locate(self, key: str, text: str) -> Path:
        """A path from the working directory or, under `--directory`, from beside the Snakefile."""
        if (path := self._existing(text)) is None:
            raise InputError(f"config: {key}: {text} does not exist")
        mark_as_pinned(path)
        return path

    def backbone(self) -> dict[str, Model]:
        models = {"backbone": self._model("backbone.model", self.config.backbone.model, "backbone")}
        if (path := models["backbone"].path) and path.is_file():
            models["layout"] = self._model("backbone.layout", self.config.backbone.layout, "layout")
        return models | self.vae()

    def backbone_for_training(self) -> dict[str, Model]:
        """Training never decodes, so a VAE that differs only in its decoder makes no LoRA stale."""
        model = (models := self.backbone())["backbone"]
        parts = [version_of("the encoder of the pocket VAE", part) for part in model.identity.split("-")]
        return models | {"backbone": replace(model, identity="-".join(parts))}

    def backbone_configs(self) -> Path | None:
        """A folder with the backbone's configs, downloaded if need be; None if the hub is out of reach."""
        from azulejo.files.hub import download

        models = self.backbone()
        model = models.get("layout", models["backbone"])
        if model.fetch is None:
            return model.path
        try:
            return download(model.fetch.settings.repository, model.fetch.settings.revision, "layout")
        except InputError:
            return None

    def vae(self) -> dict[str, Model]:
        named = self.config.backbone.vae
        return {"vae": self._model("backbone.vae", named, "vae")} if named else {}

    def network(self, name: str) -> dict[str, Model]:
        """The pretrained symmetric UNet that this network starts from, with its VAE."""
        key, text = f"networks.{name}.model", self.config.networks[name].model
        if not all((self.locate(key, text) / part).exists() for part in ("vae", NETWORK.files[0])):
            raise InputError(
                f"config: {key}: {text} is no symmetric UNet; that has a {NETWORK.files[0]} and a vae folder"
            )
        return {NETWORK.model_role: self._model(key, text, "symmetric")}

    def controlnet(self, hint: Any) -> Model:
        return self._model(f"controlnets.{hint}", self.config.controlnets[hint], "controlnet")

    def encoder(self) -> dict[str, Model]:
        return {"encoder": self._model("encoder", self.config.encoder, "encoder")}

    def finder(self) -> dict[str, Model]:
        return {"finder": self._model("finder", self.config.finder, "encoder")}

    def _existing(self, text: str) -> Path | None:
        given = as_typed(text)
        return next((path for path in (given, self.workflow_folder / given) if os.path.exists(path)), None)

    def _model(self, key: str, text: str, kind: str) -> Model:
        if (text, kind) not in self.models:
            hub = _HUB_ID.fullmatch(text)
            if hub and not (self._existing(text) or text.endswith(_WEIGHTS) or self._existing(text.partition("/")[0])):
                download = fetch.Download(repository=hub[1], revision=hub[2], kind=kind)
                self.models[text, kind] = Model(text, fetch=Job(fetch.STEP, f"{kind}-{slug(text)}", download))
            else:
                path = self.locate(key, text)
                self.models[text, kind] = Model(self._content(key, path, kind), path)
        return self.models[text, kind]

    def _content(self, key: str, path: Path, kind: str) -> str:
        """A backbone folder may also hold ControlNets and notes, which are no part of it."""
        parts = [path]
        if kind in ("backbone", "layout") and path.is_dir():
            parts = [path / name for name in ("unet", "vae", "text_encoder", "tokenizer", "scheduler")]
            # Where the config names another VAE, the folder needs none.
            parts = [part for part in parts if part.is_dir() or part.name != "vae" or not self.config.backbone.vae]
            if missing := [part.name for part in parts if not part.is_dir()]:
                raise InputError(
                    f"config: {key}: {path} has no {missing[0]} folder; give a model in the diffusers layout"
                )
        return "-".join(self.inventory.hash(part)[:12] for part in parts)
