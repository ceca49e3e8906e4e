"""Files to cells and back. What the cells mean is for `corrviz.encoding` to decide."""
