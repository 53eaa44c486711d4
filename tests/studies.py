"""The public studies, read once for all tests. Ask for the fixture `data` first."""

from functools import cache

from caromlab.agents.data.studies import load_study

study = cache(load_study)
