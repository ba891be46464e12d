"""Seeded weeks with a nightly dbt, mappings that are wrong for a while, and a domain that is hidden now and then.

Each deed settles before the next, so the model can say exactly what both sides must hold. `TWO_WAY_SEEDS` runs more.
"""

import os
import random
from itertools import count

import pytest

from tests.e2e.estates import DESCRIPTION, ORDERS, STATUS
from tests.e2e.two_way.support import (
    BOTH,
    DBT,
    both_sides,
    directed,
    edit_as,
    edit_collibra,
    edit_google,
    resolve,
    synced,
)

RIGHT = directed(BOTH, DESCRIPTION)
WRONG = directed(BOTH, STATUS | {"to": DESCRIPTION["to"]})


class Week:
    def __init__(self, deploy, seed):
        self.app = synced(deploy, RIGHT, {ORDERS: {"status": "Candidate", "domain": "Sales"}})
        self.draw = random.Random(seed)
        self.texts = (f"text {number}" for number in count())
        self.in_dbt = next(self.texts)
        self.collibra = self.google = None
        self.is_dbts = False
        self.overruled = set()

    def steward_writes(self):
        self.collibra = self.google = next(self.texts)
        self.is_dbts = False
        edit_collibra(self.app, ORDERS, description=self.collibra)

    def analyst_writes(self):
        self.collibra = self.google = next(self.texts)
        self.is_dbts = False
        edit_google(self.app, ORDERS, description=self.google)

    def dbt_runs(self):
        if self.draw.random() < 0.3:
            self.in_dbt = next(self.texts)
        how = self.draw.choice(["in place", "rebuilt", "synced in between"])
        if how != "in place":
            self.app.world.recreate(ORDERS, announce=how == "synced in between", editor=DBT)
            self.app.settle()
        edit_as(self.app, DBT, ORDERS, description=self.in_dbt)
        self.google = self.in_dbt
        if self.in_dbt in self.overruled and self.collibra:
            self.google = self.collibra
        elif self.collibra is None or self.is_dbts:
            self.collibra, self.is_dbts = self.in_dbt, True
        self._resolve()

    def mapping_is_wrong_for_a_while(self):
        for configuration in (WRONG, RIGHT):
            self.app.save(configuration)
            self.app.repair()
        self.google = self.collibra or "Candidate"

    def domain_is_hidden_for_a_while(self):
        for hidden in (True, None):
            self.app.patch({"collibra": {"domains": {"Sales": {"hidden": hidden}}}}, announce=False)
            self.app.repair()

    def _resolve(self):
        open_now = [(each["collibra"], each["google"]) for each in self.app.conflicts()]
        assert open_now == ([] if self.collibra == self.google else [(self.collibra, self.google)])
        if not open_now:
            return
        keep = self.draw.choice(["collibra", "collibra", "google"])
        resolve(self.app, self.app.conflicts()[0], keep)
        if keep == "collibra":
            self.overruled.add(self.google)
            self.google = self.collibra
        else:
            self.collibra, self.is_dbts = self.google, True


@pytest.mark.parametrize("seed", range(int(os.environ.get("TWO_WAY_SEEDS", 3))))
def test_nobodys_text_is_lost_to_dbt_or_to_a_wrong_mapping(deploy, seed):
    week = Week(deploy, seed)
    deeds = [week.steward_writes, week.analyst_writes, week.dbt_runs]
    deeds += [week.mapping_is_wrong_for_a_while, week.domain_is_hidden_for_a_while]

    for deed in week.draw.choices(deeds, [2, 2, 6, 1, 1], k=14):
        print(deed.__name__)
        deed()
        week.app.run_for(4000)
        assert (both_sides(week.app, ORDERS), week.app.conflicts()) == ((week.collibra, week.google), [])
