"""Redraws the tables and figures of Sheng et al. and of Yang: python -m recipes.reproduce [--quick]."""
