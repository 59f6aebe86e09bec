"""Who engaged with which training post."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from rumorbench.data.task import Thread


class UserGraph:
    """The users of at least `least` training threads."""

    def __init__(self, threads: Sequence[Thread], least: int) -> None:
        engaged = [{engagement.user for engagement in thread.engagements} for thread in threads]
        counts = Counter(user for users in engaged for user in users)
        known = sorted(user for user, count in counts.items() if count >= least)
        self.numbers = {user: number for number, user in enumerate(known, start=1)}
        """0 is for every other user."""
        pairs = [
            (self.numbers[user], post)
            for post, users in enumerate(engaged)
            for user in users & self.numbers.keys()
        ]
        edges = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        shape = (len(known) + 1, len(threads))
        self.posts = csr_array((np.ones(len(pairs), np.float32), tuple(edges)), shape=shape)
        """(users, training posts)"""

    def users(self, thread: Thread) -> np.ndarray:
        """The number of each engagement's user."""
        return np.array([self.numbers.get(engagement.user, 0) for engagement in thread.engagements], np.int64)
