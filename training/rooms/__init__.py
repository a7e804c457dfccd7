"""Ray-cast furnished rooms of true dimensions, with exact depth, for views that real data lacks.

The world is in metres, with z up and the floor at z = 0. A seed names a room, and models have been
trained on rooms by their seeds, so the order of the random draws is part of the format: whatever
is added to a plain room or to its images draws from a generator of its own.
"""
