"""Find a local model's stored samples again without importing torch and transformers, which takes seconds.

The store knows samples by the precision that the hardware chose, and by the prompt as the model's chat
template wrote it. So a finished call leaves a note of both. A note counts only if it leads to every sample.
"""

import json
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

import kpgen
from kpgen.atomic import replacing
from kpgen.generation.prompts import Chat
from kpgen.generation.store import key, store_root


class Model(NamedTuple):
    """What a back end says of its model."""

    identity: dict[str, str]
    own_prompt: Chat | None


_WRITE_PROMPTS = ("generation/prompts.py", "engine/template.py")  # which a researcher may edit
_MODEL, _KEYS = TypeAdapter(Model), TypeAdapter(list[str])


class Notes:
    """Those of one version of a model, under some settings, on this machine."""

    def __init__(self, store: str | Path | None, *settings: str) -> None:
        software = [kpgen.__version__, *map(version, ("torch", "transformers"))]
        software += [(Path(kpgen.__file__).parent / name).read_text("utf-8") for name in _WRITE_PROMPTS]
        machine = [platform.node(), os.environ.get("CUDA_VISIBLE_DEVICES")]
        self.folder = store_root(store) / "notes" / key(json.dumps([settings, software, machine]))

    def model(self) -> Model | None:
        return self._read("model", _MODEL)

    def keys(self, chats: Sequence[Chat]) -> list[str] | None:
        return self._read(_name(chats), _KEYS)

    def write(self, model: Model, chats: Sequence[Chat], keys: list[str]) -> None:
        with suppress(OSError, ValueError):  # a store may be read-only, and a note only saves time
            self.folder.mkdir(parents=True, exist_ok=True)
            for name, content in {
                "model": _MODEL.dump_json(model),
                _name(chats): _KEYS.dump_json(keys),
            }.items():
                with replacing(self.folder / f"{name}.json") as partial:
                    partial.write_bytes(content)

    def _read(self, name: str, kind: TypeAdapter) -> Any:
        with suppress(OSError, ValueError):
            return kind.validate_json((self.folder / f"{name}.json").read_bytes())
        return None


def _name(chats: Sequence[Chat]) -> str:
    return key("".join(key(repr(chat)) for chat in chats))
