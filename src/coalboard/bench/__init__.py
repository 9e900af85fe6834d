"""The benchmark, which compares the board with one plain pass of the same model.

An *arm* is a way to answer, such as `solo` or `board`. A *trial* is one arm on one task, and the
*grid* is all the trials. A task's right answer is its *gold*. Start reading at `grid.py`.
"""
