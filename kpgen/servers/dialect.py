"""What to send to a server. All speak one protocol, but each takes its own part of it."""

import re
from typing import Any

from kpgen.generation.backend import Decoding, FixedTemperature
from kpgen.generation.prompts import Chat
from kpgen.servers.answer import Answer
from kpgen.servers.server import Rejected

MOST_CHOICES = 128  # OpenAI's limit on n
SURE_TO_FIT = 2000  # characters of a document
# vLLM, llama.cpp and Ollama cut the distribution unless told not to. Each ignores the others' names.
_UNTRUNCATED = {"top_p": 1, "top_k": 0, "min_p": 0, "repeat_penalty": 1, "repetition_penalty": 1}
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}
_OPENAI_MODEL = re.compile(r"(?:openai/)?(?:gpt-(?!oss)\d|chatgpt|o\d)")
_ABOUT_N = re.compile(r"n_cmpl|completion choice|multiple (?:choices|candidates|completions)", re.IGNORECASE)
_ABOUT_PREFILL = re.compile(r"prefill|\bassistant\b|(?:last|final) (?:message|role)", re.IGNORECASE)
_ABOUT_SYSTEM = re.compile(r"system (?:role|message|prompt)|'system'|roles must alternate", re.IGNORECASE)


class Dialect:
    """Starts from all that the method asks for, and gives up only what the server rejects."""

    def __init__(self, model: str, decoding: Decoding, hosted: bool) -> None:
        self.model, self._hosted = model, hosted
        self.concessions: list[str] = []  # what was given up, in words for the user
        self._most_choices = MOST_CHOICES
        self.settled = False  # a request has succeeded
        self._folds_system = False
        closed = hosted or _OPENAI_MODEL.match(model)  # OpenAI's own models take no prefill
        # Reasoning models reject the older name, and Ollama silently ignores the newer one.
        self._limits = sorted(["max_completion_tokens", "max_tokens"], reverse=not closed)
        self._fields: dict[str, Any] = {
            "temperature": decoding.temperature,
            self._limits[0]: decoding.max_tokens,
            "logprobs": True,
            "seed": None,
        }
        if not hosted:  # llama.cpp reads top_logprobs=0 as no log-probabilities, and none as 20
            self._fields |= {"top_logprobs": 1} | _UNTRUNCATED
        if not closed:
            self._fields |= _NO_THINKING | _CONTINUE

    def most_choices(self, chat: Chat) -> int:
        # llama.cpp can abort on an over-long prompt with n > 1, and only an answer shows what a server is.
        is_risky = not (self._hosted or self.settled) and len(chat.title) + len(chat.abstract) > SURE_TO_FIT
        return 1 if is_risky else self._most_choices

    def settle(self, answer: Answer, asked: int) -> None:
        """Learn from an answer to a request for `asked` samples."""
        self.settled = True
        if answer.timings:  # llama.cpp, whose own cache spares it most of a repeated prompt
            self._most_choices = 1
        elif len(answer.choices) < asked:
            self._ask_at_most(len(answer.choices))

    def prefill(self, chat: Chat) -> str:
        return chat.prefill if _CONTINUE.keys() <= self._fields.keys() else ""

    def body(self, chat: Chat, n: int, seed: int) -> dict[str, Any]:
        messages, fields = chat.messages(has_system=not self._folds_system), dict(self._fields)
        if prefill := self.prefill(chat):
            messages.append({"role": "assistant", "content": prefill})
        else:
            fields = {name: value for name, value in fields.items() if name not in _CONTINUE}
        if "seed" in fields:
            fields["seed"] = seed
        if n > 1:  # some models reject even n=1
            fields["n"] = n
        return {"model": self.model, "messages": messages, **fields}

    def adapt(self, rejection: Rejected, body: dict[str, Any]) -> bool:
        """Learn from the rejection of `body`, and say whether to ask again."""
        reason = rejection.reason
        named = {rejection.parameter} & body.keys() - {"messages", "model"}
        named = named or set(re.findall(r"(?<![\\\w-])\w+", reason)) & body.keys()
        if "n" in body and ("n" in named or _ABOUT_N.search(reason)):
            allowed = [k for k in map(int, re.findall(r"\b\d{1,3}\b", reason)) if 0 < k < body["n"]]
            self._ask_at_most(max(allowed, default=1))
            return True
        if self.settled:  # then the document is at fault, and all samples must be drawn alike
            return False
        if "temperature" in named or "reasoning_effort" in named:
            self._keep_temperature()
            return True
        if self._limits[0] in named:
            if len(self._limits) == 1:
                return False
            refused = self._limits.pop(0)
            self._fields[self._limits[0]] = self._fields.pop(refused)
            return True
        if _ABOUT_SYSTEM.search(reason) and not self._folds_system:
            self.concessions.append("The model has no system role, so that text opens the user's turn.")
            self._folds_system = True
            return True
        if named & _CONTINUE.keys() or _ABOUT_PREFILL.search(reason):
            named |= _CONTINUE.keys()
        if "logprobs" in named:
            named.add("top_logprobs")
        # A server that names nothing may be balking at what OpenAI's own protocol lacks.
        dropped = named & self._fields.keys() or (_UNTRUNCATED | _NO_THINKING | _CONTINUE).keys()
        dropped &= self._fields.keys() & body.keys()
        if dropped:
            self._fields = {name: value for name, value in self._fields.items() if name not in dropped}
            names = sorted({"the prefill" if name in _CONTINUE else name for name in dropped})
            self.concessions.append(f"The server rejected {', '.join(names)}; going on without.")
        return bool(dropped)

    def _ask_at_most(self, n: int) -> None:
        if n < self._most_choices:
            self._most_choices = n
            self.concessions.append(f"The server gives {n} sample(s) a request, so prompts are sent again.")

    def _keep_temperature(self) -> None:
        if self._fields["temperature"] == 1:  # the default, so leaving it out changes nothing
            del self._fields["temperature"]
        elif "reasoning_effort" not in self._fields:  # some models take one when they do not reason
            self.concessions.append("The model rejected the temperature, so its reasoning is turned off.")
            self._fields["reasoning_effort"] = "none"
        else:
            raise FixedTemperature(f"{self.model} does not take this temperature. Pass temperature=1.")
