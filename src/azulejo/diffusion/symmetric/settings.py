"""Settings of fine-tuning. `config/README.md` explains each key."""

from pydantic import Field

from azulejo.strict import Strict

# With fewer, the network is caught between painted ornament and photographs, and draws neither.
_FIRST_STEPS = 300


class FineTuning(Strict):
    steps: int = Field(default=2400, ge=1, le=1_000_000)
    steps_per_design: int = Field(default=10, ge=1)
    tiles_per_step: int = Field(default=16, ge=1, le=1024)
    learning_rate: float = Field(default=4e-3, gt=0, le=0.1)
    seed: int = Field(default=0, ge=0, le=2**31)

    def steps_for(self, designs: int) -> int:
        """A small collection gets fewer steps: with more, the network would learn its tiles by heart."""
        return min(self.steps, _FIRST_STEPS + self.steps_per_design * designs) if designs else 0
