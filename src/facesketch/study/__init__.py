"""The two user studies of Sheng et al., as a local page: their design, their file and their analysis."""
