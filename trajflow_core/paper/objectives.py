"""Four ways to learn a distribution of (batch, K, 2) sequences, each over any backbone."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..model.flow.matching import Velocity, euler
from .diffusion import LEVELS, SIGNAL, ddim

LATENT = 16  # numbers from which a VAE or a GAN draws a whole sequence
CLOSENESS = 10  # weight of a GAN's squared distance from the real trip, beside the critic's verdict

Build = Callable[[int, int], nn.Module]  # a backbone with so many inputs and outputs at each point


class Objective(nn.Module):
    def __init__(self, build: Build, k: int, inputs: int = 2) -> None:
        super().__init__()
        self.k, self.backbone = k, build(inputs, 2)
        self.noise_shape: tuple[int, ...] = (k, 2)

    def given(self, encoded: Tensor) -> Velocity:
        """The net under encoded conditions."""
        return lambda x, t: self.backbone(x, t, encoded)

    def loss(self, data: Tensor, encoded: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Each example's loss, and the net's guess at the data, for regularisers."""
        raise NotImplementedError

    def solve(self, net: Velocity, noise: Tensor, steps: int, bound: Tensor) -> Tensor:
        """From noise to data, which lie within ±bound."""
        raise NotImplementedError

    def _noise(self, data: Tensor, generator: torch.Generator) -> Tensor:
        return torch.randn(len(data), *self.noise_shape, generator=generator, device=data.device)


def _squared(error: Tensor) -> Tensor:
    return error.square().mean(dim=(1, 2))


class FlowMatching(Objective):
    """The paper's equation 1, whose times are uniform."""

    def loss(self, data: Tensor, encoded: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        noise = self._noise(data, generator)
        t = torch.rand(len(data), 1, 1, generator=generator, device=data.device)
        x = noise.lerp(data, t)
        velocity = self.backbone(x, t.flatten(), encoded)
        return _squared(velocity - (data - noise)), x + (1 - t) * velocity

    def solve(self, net: Velocity, noise: Tensor, steps: int, bound: Tensor) -> Tensor:
        return euler(net, noise, steps)


class Diffusion(Objective):
    signal: Tensor

    def __init__(self, build: Build, k: int) -> None:
        super().__init__(build, k)
        self.register_buffer("signal", SIGNAL.float(), persistent=False)

    def loss(self, data: Tensor, encoded: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        noise = self._noise(data, generator)
        level = torch.randint(LEVELS, (len(data),), generator=generator, device=data.device)
        signal = self.signal[level, None, None]
        x = signal.sqrt() * data + (1 - signal).sqrt() * noise
        error = self.backbone(x, level / LEVELS, encoded) - noise
        # The guess's error is scaled by the signal, or the noisiest levels would swamp a regulariser.
        return _squared(error), data - (1 - signal).sqrt() * error

    def solve(self, net: Velocity, noise: Tensor, steps: int, bound: Tensor) -> Tensor:
        return ddim(net, noise, steps, bound)


class _OneStep(Objective):
    """Decodes a latent vector in one pass."""

    def __init__(self, build: Build, k: int) -> None:
        super().__init__(build, k, LATENT)
        self.noise_shape = (LATENT,)

    def given(self, encoded: Tensor) -> Velocity:
        return lambda latent, t: self.backbone(latent[:, None].expand(-1, self.k, -1), t, encoded)

    def solve(self, net: Velocity, noise: Tensor, steps: int, bound: Tensor) -> Tensor:
        return net(noise, noise.new_zeros(1))

    def _decode(self, latent: Tensor, encoded: Tensor) -> Tensor:
        return self.given(encoded)(latent, latent.new_zeros(1))


class Variational(_OneStep):
    """A conditional VAE. Its decoder's variance is that of its errors, so no weight is tuned by hand."""

    def __init__(self, build: Build, k: int) -> None:
        super().__init__(build, k)
        self.encoder = build(2, 2 * LATENT)

    def loss(self, data: Tensor, encoded: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.encoder(data, data.new_zeros(1), encoded).mean(dim=1).chunk(2, dim=1)
        guess = self._decode(mean + (log_variance / 2).exp() * self._noise(data, generator), encoded)
        error = _squared(guess - data)
        variance = error.mean().detach() + 1e-12
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
        # Neighbouring points err together, so a long sequence counts as no more numbers than the latent has.
        return (error / variance + variance.log()) / 2 + divergence / LATENT, guess


class Adversarial(_OneStep):
    """A conditional GAN. Each player's loss reaches only its own weights, so one optimizer steps both."""

    def __init__(self, build: Build, k: int) -> None:
        super().__init__(build, k)
        self.critic = build(2, 1)

    def loss(self, data: Tensor, encoded: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        fake = self._decode(self._noise(data, generator), encoded)
        if not self.training:
            # The players' losses say nothing of quality, so checks use the energy score, which is proper.
            other = self._decode(self._noise(data, generator), encoded)
            return _squared(fake - data).sqrt() - _squared(fake - other).sqrt() / 2, fake

        def realness(x: Tensor) -> Tensor:
            return self.critic(x, x.new_zeros(1), encoded.detach()).mean(dim=(1, 2))

        self.critic.requires_grad_(False)
        forger = softplus(-realness(fake)) + CLOSENESS * _squared(fake - data)
        self.critic.requires_grad_(True)
        return forger + softplus(-realness(data)) + softplus(realness(fake.detach())), fake


OBJECTIVES: dict[str, Callable[[Build, int], Objective]] = {
    "flow": FlowMatching,
    "ddpm": Diffusion,
    "vae": Variational,
    "gan": Adversarial,
}
