"""Methods that draw with patches of the style's sketches, and the toolkit that they share.

Here a picture with channels is C×H×W, float32, and the patches of a grid are rows×columns×...×side×side.
"""
