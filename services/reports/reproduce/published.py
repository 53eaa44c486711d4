"""What the authors reported, digit for digit. These are shown beside ours, and never used."""

from collections.abc import Mapping

Values = Mapping[tuple[str, str], str]
"""By measure and model."""
Published = Mapping[str, Values]
"""By the heading that says where they come from."""

_PLINKO_PAPER = {
    ("extreme_judgments", "sequential"): "358 of 450",
    ("extreme_judgments", "uniform"): "187 of 450",
    ("between_models_r", "both"): "0.90",
    ("rt_r_slow", "sequential"): "0.37",
    ("emd", "sequential"): "49.23 [46.93, 51.54]",
    ("emd", "uniform"): "65.05 [62.60, 67.65]",
    ("emd", "visual features"): "71.49 [69.08, 73.94]",
}
# Computed by the authors' method from the model outputs in cicl-stanford/tracking_inference.
_PLINKO_OUTPUTS = {
    ("judgment_r", "sequential"): "0.918",
    ("judgment_r", "uniform"): "0.909",
    ("judgment_rmse", "sequential"): "0.184",
    ("judgment_rmse", "uniform"): "0.154",
    ("rt_r", "sequential"): "0.754",
    ("rt_r", "uniform"): "0.226",
    ("rt_rmse", "sequential"): "0.229",
    ("rt_rmse", "uniform"): "0.340",
    ("rt_intercept", "sequential"): "7.433",
    ("rt_intercept", "uniform"): "5.163",
    ("rt_slope", "sequential"): "0.391",
    ("rt_slope", "uniform"): "0.487",
    ("slow_worlds", "sequential"): "119 of 150",
}
_BUMPER_PAPER = {
    ("mean_score", "people"): "56.0",
    ("score_sd", "people"): "5.1",
    ("split_half_r", "people"): "0.96",
    ("any_r", "online"): "0.84",
    ("choice_r_unweighted", "online"): "0.92",
    ("score_r2", "online"): "0.675",
    ("r:distance_ratio", "features"): "-0.51",
    ("r:bounces", "features"): "-0.25",
    ("r:direction_deviation", "features"): "-0.21",
    ("r:nearest_to_incorrect", "features"): "0.42",
    ("partial_r:distance_ratio", "features"): "-0.24",
    ("partial_r:bounces", "features"): "-0.19",
    ("partial_r:direction_deviation", "features"): "-0.14",
    ("partial_r:nearest_to_incorrect", "features"): "0.09",
    ("r2", "features"): "0.319",
    ("r:model_score", "online + features"): "0.82",
    ("partial_r:model_score", "online + features"): "0.65",
    ("partial_r:direction_deviation", "online + features"): "-0.17",
    ("partial_r:distance_ratio", "online + features"): "-0.15",
    ("r2", "online + features"): "0.695",
    ("added_f", "online + features"): "12.9",
}
_LATER_MODELS = {
    "bumper2016": {
        "Smith's 2016 model (these data)": {
            ("choice_r", "online"): "0.956",
            ("choice_r_unweighted", "online"): "0.891",
        }
    },
    "jtap2025": {
        "JTAP's model (these data)": {
            ("any_r", "online"): "0.94",
            ("choice_r", "online"): "0.86",
            ("any_r_occluded", "online"): "0.93",
            ("choice_r_occluded", "online"): "0.65",
        }
    },
}


def _plinko(name: str) -> Published:
    other = "" if name == "plinko2022" else " (another data set)"
    return {f"2022 paper{other}": _PLINKO_PAPER, f"Authors' outputs{other}": _PLINKO_OUTPUTS}


def _bumper(name: str) -> Published:
    return {"2013 paper (another data set)": _BUMPER_PAPER, **_LATER_MODELS.get(name, {})}


def published_for(task: str, data_name: str) -> Published:
    """The published values, under headings that say whether they come from the same data."""
    return {"plinko": _plinko, "bumper": _bumper}[task](data_name)
