"""The attacks by name."""

from functools import partial

from rumorbench.attacks import audit, exhaustive, pwws, textfooler
from rumorbench.attacks.search import Attack
from rumorbench.threat.spaces import LEXICONS, MIXED

AUDIT = "audit"
RANKED = ("textfooler", "pwws-wordnet", "pwws-hownet", AUDIT)
"""The default attacks, in the order that they run. They alone decide robust accuracy."""
EXHAUSTIVE = "exhaustive-"
RECIPE = "textattack:"
DEFAULT_BUDGET = 100_000


def catalog(budget: int = DEFAULT_BUDGET) -> dict[str, Attack]:
    most, fits = partial(exhaustive.most_queries, budget), partial(exhaustive.fits, budget)
    attacks = [
        Attack("textfooler", textfooler.textfooler, "counter-fitted", textfooler.most_queries),
        Attack("pwws-wordnet", pwws.pwws, "wordnet", pwws.most_queries),
        Attack("pwws-hownet", pwws.pwws, "hownet", pwws.most_queries),
        Attack(AUDIT, audit.audit, MIXED, audit.most_queries),
        Attack("pwws-openhownet", pwws.pwws, "openhownet", pwws.most_queries),
        *(Attack(EXHAUSTIVE + name, exhaustive.exhaustive, name, most, fits) for name in (*LEXICONS, MIXED)),
    ]
    return {attack.name: attack for attack in attacks}
