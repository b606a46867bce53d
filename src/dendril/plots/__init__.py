"""Pictures of scenes and of models."""

import importlib
from types import ModuleType

from dendril.plots.dendrites import decision_regions, neuron_diagram, neuron_region
from dendril.plots.figures import abundance, false_colour, residual, spectra
from dendril.plots.memories import boxes, fixed_points
from dendril.plots.report import report_html

__all__ = [
    "abundance",
    "boxes",
    "decision_regions",
    "false_colour",
    "fixed_points",
    "hadamard",
    "neuron_diagram",
    "neuron_region",
    "report_html",
    "residual",
    "spectra",
]


def __getattr__(name: str) -> ModuleType:
    if name != "hadamard":  # which a scene's report must not wait for
        raise AttributeError(f"module 'dendril.plots' has no attribute {name!r}")
    return importlib.import_module("dendril.plots.hadamard")
