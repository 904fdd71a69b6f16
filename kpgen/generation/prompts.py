"""The named prompts, a user's own, the one that a model remembers, and worked examples in front of them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from kpgen.names import named

# The wording is from the paper's text (PRESENT, ABSENT) or its first author's script, except ORDER.
# The paper prints its prompts in Figures 1 and 2, and these were not checked against those.
SYSTEM = (
    "You are an expert in finding the best keyphrases to represent the topical information of a "
    "scientific document just from reading its title and abstract."
)
BOTH = "Generate present and absent keyphrases"
PRESENT = "Extract present keyphrases"
ABSENT = "Generate absent keyphrases"
FORMATTING = (
    "Only respond with a list of comma-separated keyphrases in the following format: "
    '["keyphrase 1", "keyphrase 2", ..., "keyphrase n"]'
)
LENGTH = (
    "List the most appropriate and essential keyphrases. Each keyphrase should consist of only one to "
    "three words. Do not create too many keyphrases."
)
# Ours, after the paper's text, which says that it asks for descending relevance and importance.
ORDER = "Order the keyphrases from the most relevant and important to the least."
# Ours, in place of FORMATTING, whose placeholders a small model often echoes.
TOPICS = "Which noun phrases name its main topics? Answer with a short Python list of strings."
PLAIN = "{title}. {abstract}"  # what KeyBART and its kin were trained on


def _user_turn(task: str, *controls: str) -> str:
    numbered = "\n".join(f"{i}. {line}" for i, line in enumerate([*controls, FORMATTING], 1))
    return (
        f"{task} from the following title and abstract of a scientific document.\n"
        '**Title:** "{title}"\n\n**Abstract:** "{abstract}"\n\n'
        f" **Instructions:** \n{numbered if controls else FORMATTING} "
    )


def _topics_turn(task: str, *controls: str) -> str:
    return (
        f"{task} from the following title and abstract of a scientific document.\n\n"
        "Title: {title}\nAbstract: {abstract}\n\n" + " ".join([*controls, TOPICS])
    )


_VARIANTS = {
    "baseline": (BOTH,),
    "present": (PRESENT,),
    "absent": (ABSENT,),
    "order": (BOTH, ORDER),
    "length": (BOTH, LENGTH),
    "combined": (BOTH, LENGTH, ORDER),
}
DEFAULT_PROMPT = "topics"
# Our prompts, each with the paper's that it rewords.
REWORDED = {f"{DEFAULT_PROMPT}-{name}".removesuffix("-baseline"): name for name in _VARIANTS}
PROMPTS = {
    **{name: _user_turn(*parts) for name, parts in _VARIANTS.items()},
    **{ours: _topics_turn(*_VARIANTS[name]) for ours, name in REWORDED.items()},
    "plain": PLAIN,
}
# Small models spell `["` as one token, and after a bare `[` they mostly echo the format line.
DEFAULT_PREFILL = '["'
PROMPT_FILE = "kpgen_prompt.json"  # in a model's folder
GENRES = {"science": "scientific document", "news": "news article"}
_FIELD = re.compile(r"\{(title|abstract)\}", re.IGNORECASE)


@dataclass(frozen=True)
class Example:
    """A document and the answer that the model is shown for it."""

    title: str
    abstract: str
    keyphrases: Sequence[str]


@dataclass(frozen=True)
class Chat:
    """One document's conversation. `user` is a template with `{title}` and `{abstract}`.

    A `plain` one passes the model's chat template by, and is answered with phrases between semicolons.
    """

    system: str
    user: str
    examples: Sequence[Example]
    prefill: str
    title: str = ""
    abstract: str = ""
    plain: bool = False

    def answer(self, keyphrases: Sequence[str]) -> str:
        """The reply that is wanted, as an example shows it and as fine-tuning teaches it."""
        return "; ".join(keyphrases) if self.plain else json.dumps(list(keyphrases), ensure_ascii=False)

    def messages(self, has_system: bool = True) -> list[dict[str, str]]:
        """The turns up to the model's own. Without a system role, that text opens the user's first turn."""
        turns = [("system", self.system)]
        for example in self.examples:
            answer = self.answer(example.keyphrases)
            turns += [("user", self._ask(example.title, example.abstract)), ("assistant", answer)]
        turns.append(("user", self._ask(self.title, self.abstract)))
        if not self.system:
            del turns[0]
        elif not has_system:
            turns[:2] = [("user", f"{self.system}\n\n{turns[1][1]}")]
        return [{"role": role, "content": content} for role, content in turns]

    def shortened(self, share: float) -> Chat:
        """The same conversation with only the first `share` of the document's characters."""
        keep = int((len(self.title) + len(self.abstract)) * share)
        return replace(
            self, title=self.title[:keep], abstract=self.abstract[: max(0, keep - len(self.title))]
        )

    def _ask(self, title: str, abstract: str) -> str:
        if self.user == PLAIN and (not title or title.endswith((".", "?", "!"))):
            turn = f"{title} {abstract}"
        else:  # in one pass, so that braces in the template or the document stay text
            turn = _FIELD.sub(lambda field: title if field[1].lower() == "title" else abstract, self.user)
        turn = turn.strip() if self.plain else turn
        return turn.encode(errors="replace").decode()  # no tokenizer takes half of a cut emoji


def role(prompt: str | Path | None) -> str:
    """The name of the paper's prompt that `prompt` rewords, or else its own."""
    return REWORDED.get(str(prompt), str(prompt))


def user_template(prompt: str | Path) -> str:
    """The user's turn of a named prompt, or of a text file."""
    path = Path(prompt).expanduser()
    if prompt in PROMPTS or not (path.suffix or path.is_file()):
        return named("prompt", str(prompt), PROMPTS)
    template = path.read_text(encoding="utf-8-sig").strip()
    _check_template(template, prompt)
    return template


def opening(
    prompt: str | Path | Chat,
    genre: str = "science",
    examples: Sequence[Example] = (),
    prefill: str | None = None,
    system: str | None = None,
) -> Chat:
    """The conversation that all documents of a genre share, still without a document.

    `prefill` and `system` replace the prompt's own. A model's own prompt is the same for every genre.
    """
    science, noun = GENRES["science"], named("genre", genre.lower(), GENRES)
    if isinstance(prompt, Chat):
        chat = prompt
    elif prompt == "plain":
        chat = Chat("", PLAIN, (), "", plain=True)
    else:
        user = user_template(prompt)
        user = user.replace(science, noun) if prompt in PROMPTS else user
        chat = Chat(SYSTEM.replace(science, noun), user, (), DEFAULT_PREFILL)
    return replace(
        chat,
        examples=tuple(examples),
        prefill=chat.prefill if prefill is None else prefill,
        system=chat.system if system is None else system,
    )


class _SavedPrompt(BaseModel, extra="forbid"):
    version: Literal[1]
    user: str
    system: str = ""
    prefill: str = ""
    plain: bool = True


def save_prompt(chat: Chat, folder: str | Path) -> None:
    """Make the model in `folder` remember its prompt, for `generate` to use when none is named."""
    saved = _SavedPrompt(
        version=1, user=chat.user, system=chat.system, prefill=chat.prefill, plain=chat.plain
    )
    (Path(folder) / PROMPT_FILE).write_text(saved.model_dump_json(indent=2) + "\n", encoding="utf-8")


def load_prompt(path: str | Path) -> Chat:
    """The prompt in a file that `save_prompt` wrote."""
    try:
        saved = _SavedPrompt.model_validate_json(Path(path).read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        reason = ": ".join([*map(str, fault["loc"]), fault["msg"]])
        raise ValueError(f"cannot read {path} ({reason}). Mend it, upgrade kpgen or name a prompt.") from None
    _check_template(saved.user, path)
    return Chat(saved.system, saved.user, (), saved.prefill, plain=saved.plain)


def _check_template(template: str, path: str | Path) -> None:
    if "{abstract}" not in template.lower():
        raise ValueError(f"the prompt in {path} needs {{abstract}} where the document's text should go.")
