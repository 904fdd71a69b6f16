from kpgen.engine.guessing import Guesser


def test_a_guess_goes_on_while_its_odds_hold():
    guesser = Guesser([1, 2, 3, 4, 5, 6, 7])
    # Each token is right 3 times in 4, so the odds are 3 to 1, then 9 to 7, then 27 to 37.
    assert [guesser.guess([1, 2, 3], odds, 8) for odds in (3, 2, 1, 0.5)] == [[], [4], [4, 5], [4, 5, 6]]
    assert guesser.guess([1, 2, 3], 0, 2) == [4, 5]
    assert guesser.guess([9, 9, 3], 0.9, 8) == [4]  # one token of context gives even odds
    assert guesser.guess([9], 0, 8) == guesser.guess([], 0, 8) == []


def test_a_context_that_was_followed_by_another_token_has_to_earn_its_guess_again():
    guesser = Guesser([1, 2, 3, 4])
    guesser.learn([1, 2, 3], 8)
    assert guesser.guess([1, 2, 3], 0, 1) == []
    guesser.learn([1, 2, 3], 8)
    assert guesser.guess([1, 2, 3], 2, 1) == [8]
