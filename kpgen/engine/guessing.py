"""Guess how a reply goes on, from its prompt and the other samples, since keyphrases mostly repeat those.

A guess goes through the model along with the row's last token. If the sample then draws the token that was
guessed, it can draw the next one in the same step. So guesses save steps, and never change a sample.
"""

from collections.abc import Sequence

ORDERS = (3, 1)  # tokens of context, the most telling first
LONGEST = 8


class Guesser:
    def __init__(self, prompt: list[int]) -> None:
        # What last followed a context, and how many times running. A change of token counts as none.
        self.seen: dict[tuple[int, ...], tuple[int, int]] = {}
        for end in range(1, len(prompt)):
            self.learn(prompt[max(0, end - ORDERS[0]) : end], prompt[end])

    def learn(self, before: Sequence[int], token: int) -> None:
        for context in _contexts(before):
            last, times = self.seen.get(context, (token, 0))
            self.seen[context] = token, times + 1 if last == token else 0

    def guess(self, before: Sequence[int], odds: float, most: int) -> list[int]:
        """Up to `most` tokens, as long as the odds that all of them are right stay above `odds`."""
        guess: list[int] = []
        chance = 1.0
        while len(guess) < min(most, LONGEST):
            known = [c for c in _contexts([*before[-ORDERS[0] :], *guess]) if c in self.seen]
            token, times = self.seen[known[0]] if known else (0, 0)
            # A close fit to how often such guesses are right: 3 in 4 after three tokens seen once.
            chance *= times and 1 - 1 / (1 + times * len(known[0]))
            if chance <= odds * (1 - chance):
                break
            guess.append(token)
        return guess


def _contexts(before: Sequence[int]) -> list[tuple[int, ...]]:
    return [tuple(before[-order:]) for order in ORDERS if order <= len(before)]
