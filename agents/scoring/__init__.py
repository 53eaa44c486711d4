"""How closely a model matches people: measures, intervals, ceilings and baselines."""
