"""Paper A's six prompts, a user's own, and worked examples in front of them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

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


def _user_turn(task: str, *controls: str) -> str:
    numbered = "\n".join(f"{i}. {line}" for i, line in enumerate([*controls, FORMATTING], 1))
    return (
        f"{task} from the following title and abstract of a scientific document.\n"
        '**Title:** "{title}"\n\n**Abstract:** "{abstract}"\n\n'
        f" **Instructions:** \n{numbered if controls else FORMATTING} "
    )


PROMPTS = {
    "baseline": _user_turn(BOTH),
    "present": _user_turn(PRESENT),
    "absent": _user_turn(ABSENT),
    "order": _user_turn(BOTH, ORDER),
    "length": _user_turn(BOTH, LENGTH),
    "combined": _user_turn(BOTH, LENGTH, ORDER),
}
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
    """One document's conversation. `user` is a template with `{title}` and `{abstract}`."""

    system: str
    user: str
    examples: Sequence[Example]
    prefill: str
    title: str = ""
    abstract: str = ""

    def messages(self, has_system: bool = True) -> list[dict[str, str]]:
        """The turns up to the model's own. Without a system role, that text opens the user's first turn."""
        turns = [("system", self.system)]
        for example in self.examples:
            answer = json.dumps(list(example.keyphrases), ensure_ascii=False)
            turns += [("user", self._ask(example.title, example.abstract)), ("assistant", answer)]
        turns.append(("user", self._ask(self.title, self.abstract)))
        if not has_system:
            turns[:2] = [("user", f"{self.system}\n\n{turns[1][1]}")]
        return [{"role": role, "content": content} for role, content in turns]

    def shortened(self, share: float) -> "Chat":
        """The same conversation with only the first `share` of the document's characters."""
        keep = int((len(self.title) + len(self.abstract)) * share)
        return replace(
            self, title=self.title[:keep], abstract=self.abstract[: max(0, keep - len(self.title))]
        )

    def _ask(self, title: str, abstract: str) -> str:
        # One pass, so that braces in the template or the document stay text.
        turn = _FIELD.sub(lambda field: title if field[1].lower() == "title" else abstract, self.user)
        return turn.encode(errors="replace").decode()  # no tokenizer takes half of a cut emoji


def user_template(prompt: str | Path) -> str:
    """The user's turn of a named prompt, or of a text file."""
    path = Path(prompt).expanduser()
    if prompt in PROMPTS or not (path.suffix or path.is_file()):
        return named("prompt", str(prompt), PROMPTS)
    template = path.read_text(encoding="utf-8-sig").strip()
    if "{abstract}" not in template.lower():
        raise ValueError(f"the prompt in {prompt} needs {{abstract}} where the document's text should go.")
    return template


def opening(prompt: str | Path, genre: str, examples: Sequence[Example], prefill: str) -> Chat:
    """The conversation that all documents of a genre share, still without a document."""
    science, noun = GENRES["science"], named("genre", genre.lower(), GENRES)
    user = user_template(prompt)
    if prompt in PROMPTS:
        user = user.replace(science, noun)
    return Chat(SYSTEM.replace(science, noun), user, tuple(examples), prefill)
