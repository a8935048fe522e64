"""Settings of fine-tuning. `config/README.md` explains each key."""

import math

from pydantic import Field

from azulejo.diffusion.symmetric.groups import LARGEST_SIDE
from azulejo.strict import Strict

# With fewer, the network is caught between painted ornament and photographs, and draws neither.
_FIRST_STEPS = 300


class FineTuning(Strict):
    steps: int = Field(default=2400, ge=1, le=1_000_000)
    steps_per_design: int = Field(default=10, ge=1)
    tiles_per_step: int = Field(default=16, ge=1, le=1024)
    learning_rate: float = Field(default=4e-3, gt=0, le=0.1)
    prior_designs: float = Field(default=30, ge=0)
    seed: int = Field(default=0, ge=0, le=2**31)

    def steps_for(self, designs: int, side: int) -> int:
        """Few designs and small pictures get fewer steps: with more, the network would learn its tiles by heart."""
        at_full_size = _FIRST_STEPS + self.steps_per_design * designs if designs else 0
        return min(self.steps, math.ceil(at_full_size * (side / LARGEST_SIDE) ** 2))

    def share_kept(self, designs: int) -> float:
        """Of what fine-tuning changes. The pretrained weights count as `prior_designs` designs against the user's."""
        return designs / (designs + self.prior_designs)
