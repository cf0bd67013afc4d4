"""Sheng et al.: sketch features voted from exemplars, and a drawing optimised to have them."""
