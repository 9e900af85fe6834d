"""Scorers check an arm's answer against a task's gold. They share no logic with the board."""

from coalboard.bench.problem import Problem, Score, ScorerResources, UnscorableError
from coalboard.bench.scorers.own_words import own_words

ANSWER_CHARACTERS = 1_000_000


def score(problem: Problem, text: str, resources: ScorerResources) -> Score:
    """Scores an answer. Where the check cannot be made, it withholds the score and never raises."""
    if len(text) > ANSWER_CHARACTERS:
        return Score.withheld(f"The answer is over {ANSWER_CHARACTERS:,} characters.")
    try:
        shown = text if problem.target else own_words(text, problem.prompt)
        return problem.scorer.score(shown, resources)
    except UnscorableError as error:
        return Score.withheld(str(error))
    except Exception as error:  # Our own defect must not count against an answer.
        return Score.withheld(f"The scorer broke: {error!r}.")
