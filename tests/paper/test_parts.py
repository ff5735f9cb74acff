from dataclasses import replace

import numpy as np
import pytest
import torch
from bends import HOME, bends, trips_along
from torch import nn

from trajflow_core.geo import earth, grid
from trajflow_core.geo.paths import Paths
from trajflow_core.model.conditions import Conditions
from trajflow_core.model.migrations import migrated_card
from trajflow_core.paper.backbones import Attention, Recurrent, UNet
from trajflow_core.paper.diffusion import LEVELS, SIGNAL, ddim
from trajflow_core.paper.generator import Generator
from trajflow_core.paper.objectives import Adversarial
from trajflow_core.paper.settings import ResearchSettings
from trajflow_core.paper.space import NUMBERS, Space
from trajflow_core.training.examples import Examples
from trajflow_core.training.loop import Schedule, fit
from trajflow_core.training.run import TrainingRun

NOISE = torch.linspace(-2, 2, 9, dtype=torch.float64)
UNBOUNDED = torch.tensor(1e9)
ZONE = grid.FINEST * 2**ResearchSettings.zone_level


def noise_in_gaussian(mean, deviation):
    """The exact prediction for normally distributed data."""

    def predict(x, t):
        signal = SIGNAL[round(t.item() * LEVELS)]
        return (1 - signal).sqrt() * (x - signal.sqrt() * mean) / (signal * deviation**2 + 1 - signal)

    return predict


@pytest.mark.parametrize("steps", [1, 10, 300, 1000])
def test_ddim_reaches_a_single_point_in_any_number_of_steps(steps):
    assert ddim(noise_in_gaussian(0.7, 0), NOISE, steps, UNBOUNDED).numpy() == pytest.approx(0.7)


def test_ddim_nears_the_exact_map_to_a_gaussian_even_when_it_skips_levels():
    start = SIGNAL[-1]
    exact = 3 + 0.5 * (NOISE - start.sqrt() * 3) / (start * 0.25 + 1 - start).sqrt()
    errors = [
        (ddim(noise_in_gaussian(3, 0.5), NOISE, n, UNBOUNDED) - exact).abs().max() for n in (10, 50, 300)
    ]
    assert errors[0] < 0.3 and errors[1] < errors[0] / 3 and errors[2] < 0.01


@pytest.mark.parametrize("od", [True, False])
@pytest.mark.parametrize("place", [HOME, earth.to_plane(65, 179.999)])
def test_a_loop_survives_normalisation_even_across_the_antimeridian(od, place):
    loop = place + np.array([[0, 500, 500 + 500j, 500j, 0]])
    trips = trips_along(loop, "WALK")
    conditions, paths = Conditions.of(trips, ["WALK"]), Paths.of(trips)
    space = Space.learn(ResearchSettings(k=5, od=od), conditions)
    kept = space.decode(space.encode(paths, conditions, paths.length), conditions, paths.length)
    assert kept.points == pytest.approx(loop[0], abs=0.01)


def test_normalising_each_trip_hides_its_size_and_place():
    shape = np.array([0, 1 + 1j, 3])
    trips = trips_along(np.array([HOME + 1000 * shape, HOME - 3e6 + 90_000 * shape]), "CAR")
    conditions, paths = Conditions.of(trips, ["CAR"]), Paths.of(trips)
    small, large = Space.learn(ResearchSettings(k=3), conditions).encode(paths, conditions, paths.length)
    assert small == pytest.approx(large, abs=0.01)


@pytest.mark.parametrize(("ends", "sees"), [("given", [1, 1]), ("centres", [0, 1]), ("zones", [0, 0])])
def test_the_net_sees_of_the_ends_only_what_the_setting_says(ends, sees):
    corner = (HOME / ZONE).real // 1 * ZONE + (HOME / ZONE).imag // 1 * ZONE * 1j
    trips = trips_along(corner + np.array([[100, 3000], [300, 2900], [100, 9000]]) + 100j, "CAR")
    conditions = replace(Conditions.of(trips, ["CAR"]), duration=np.full(3, 600.0))
    described = Space.learn(ResearchSettings(ends=ends), conditions).describe(conditions, np.full(3, 9e3))
    first, in_the_same_zones, in_another = described.numbers
    assert [not np.allclose(first, other) for other in (in_the_same_zones, in_another)] == sees
    assert described.zones[:, 1].tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("ends", "od"), [("given", False), ("centres", False), ("zones", True), ("zones", False)]
)
def test_only_the_papers_curve_in_map_coordinates_stays_where_it_is_drawn(ends, od):
    trips = bends(3)
    conditions, paths = Conditions.of(trips, ["BIKE", "CAR"]), Paths.of(trips)
    space = Space.learn(ResearchSettings(ends=ends, od=od), conditions)
    drawn = space.encode(paths, conditions, paths.length) + np.array([0.1, 0])
    decoded = space.decode(drawn, conditions, paths.length)
    moved = 0.1 * space.extent[2] if ends == "zones" and not od else 0
    assert decoded.points[decoded.offsets[:-1]] - conditions.origin == pytest.approx([moved] * 3, abs=1e-3)


def test_zones_in_a_model_of_format_2_are_their_centres():
    old = {"settings": {"ends": "zones"}, "data": ""}
    assert [migrated_card(old, version)["settings"]["ends"] for version in (2, 3)] == ["centres", "zones"]


def test_departures_fall_in_bins_of_five_minutes():
    trips = bends(300)
    conditions = Conditions.of(trips, ["BIKE", "CAR"])
    described = Space.learn(ResearchSettings(), conditions).describe(conditions, trips.length)
    assert np.array_equal(described.departure, trips.time[trips.first] % 86400 // 300)


def test_the_papers_unet_attends_to_ten_of_sixteen_points():
    unet = UNet(2, 2, 10, 8, 2)
    attention = next(module for module in unet.modules() if isinstance(module, Attention))
    attention.norm = nn.Identity()
    h = torch.randn(1, 8, 16, generator=torch.Generator().manual_seed(0))
    other = torch.cat([h[..., :10], h[..., 10:] + 5], dim=2)
    assert torch.allclose(attention(h)[..., :10], attention(other)[..., :10])
    assert unet.padding == 6


@pytest.mark.parametrize("k", [3, 10, 120])
@pytest.mark.parametrize("backbone", [UNet, Recurrent])
def test_a_backbone_gives_as_many_points_as_it_takes(backbone, k):
    out = backbone(5, 3, k, 8, 2)(torch.zeros(4, k, 5), torch.zeros(1), torch.zeros(4, 8))
    assert out.shape == (4, k, 3)


@pytest.mark.parametrize("term", ["smoothness", "support", "od_weight"])
def test_each_further_term_adds_in_proportion_to_its_weight(term):
    def loss(weight):
        torch.manual_seed(0)
        net = Generator(ResearchSettings(width=8, blocks=1, **{term: weight}), 1, 1)
        zeros = torch.zeros(4, 2, dtype=torch.int64)
        examples = [3 * torch.randn(4, 10, 2), torch.randn(4, 4), torch.randn(4, NUMBERS)]
        return net([*examples, zeros[:, 0], zeros, zeros[:, 0]], torch.Generator().manual_seed(0))

    assert (loss(1) > loss(0)).all()
    assert torch.allclose(loss(3) - loss(0), 3 * (loss(1) - loss(0)), atol=1e-3)


def test_the_critic_learns_nothing_from_its_opponents_loss():
    torch.manual_seed(0)
    gan = Adversarial(lambda inputs, outputs: Recurrent(inputs, outputs, 4, 8, 1), 4)
    data, encoded = torch.randn(6, 4, 2), torch.randn(6, 8)
    loss, fake = gan.loss(data, encoded, torch.Generator().manual_seed(0))
    verdicts = torch.cat(
        [gan.critic(x, torch.zeros(1), encoded).mean(dim=(1, 2)) for x in (data, fake.detach())]
    )
    own = nn.functional.binary_cross_entropy_with_logits(
        verdicts, (torch.arange(12) < 6).float(), reduction="sum"
    )
    ours, expected = (torch.autograd.grad(value, gan.critic.leave.weight)[0] for value in (loss.sum(), own))
    assert torch.allclose(ours, expected, atol=1e-5)


class Flat(nn.Linear):
    """A loss that cannot fall."""

    def forward(self, examples, generator):
        return examples[0] + 0 * self.weight[0]


def test_a_plateau_halves_the_rate_at_each_check_until_patience_ends():
    net, rates = Flat(1, 1), []
    optimizer = torch.optim.Adam(net.parameters(), 1.0)
    run = TrainingRun(1e6, 0, report=lambda progress: rates.append(optimizer.param_groups[0]["lr"]))
    examples = Examples([(np.arange(4), [torch.ones(4)])], np.ones(4), np.arange(4) < 1, 0)
    fit(net, optimizer, examples, run, Schedule(2, plateau=True, patience=600))
    assert rates[::200] == [1, 1, 0.5, 0.25]
    assert run.losses[-1][0] == 800
