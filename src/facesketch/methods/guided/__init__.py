"""The neural method with the network's drawing as a prior."""
