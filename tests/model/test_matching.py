import pytest
import torch

from trajflow_core.model.flow.matching import euler, guided, matching_loss, midpoint
from trajflow_core.model.flow.velocity_field import VelocityField


def test_euler_takes_exactly_its_steps():
    x = torch.ones(1, 1)
    assert euler(lambda x, t: x, x, 10).item() == pytest.approx(1.1**10)
    assert euler(lambda x, t: t[:, None], 0 * x, 10).item() == pytest.approx(0.45)


def test_midpoint_is_of_second_order():
    x = torch.ones(1, 1)
    assert midpoint(lambda x, t: x, x, 5).item() == pytest.approx(1.22**5)
    assert midpoint(lambda x, t: t[:, None], 0 * x, 5).item() == pytest.approx(0.5)


def test_guidance_extrapolates_from_the_free_field():
    velocity = guided(lambda x, t: x + 3, lambda x, t: x + 1, 2.5)
    assert velocity(torch.zeros(1), torch.zeros(1)).item() == 6


def test_guidance_may_reuse_what_the_conditions_added():
    velocity = guided(lambda x, t: 3 * x, lambda x, t: x, 2, every=2)
    assert [velocity(torch.tensor(x), torch.zeros(1)).item() for x in (1, 10, 100)] == [5, 32, 500]


def test_the_exact_field_of_a_point_has_no_loss():
    data, generator = torch.full((500, 2), 2.0), torch.Generator().manual_seed(0)
    assert matching_loss(lambda x, t: (2 - x) / (1 - t[:, None]), data, generator).max() < 1e-6
    assert matching_loss(lambda x, t: 0 * x, data, generator).mean() == pytest.approx(5, rel=0.1)


def test_a_field_learns_two_clusters():
    torch.manual_seed(0)
    field, generator = VelocityField(1, 1, 1, 0, 32, 2), torch.Generator().manual_seed(0)

    def near_clusters():
        drawn = euler(field.given(field.no_conditions), torch.randn(1000, 1), 30)
        return [((drawn - centre).abs() < 0.5).float().mean().item() for centre in (-2, 2)]

    assert sum(near_clusters()) < 0.2
    optimizer = torch.optim.Adam(field.parameters(), 5e-3)
    for _ in range(400):
        data = torch.randn(256, 1).sign() * 2 + 0.1 * torch.randn(256, 1)
        optimizer.zero_grad()
        matching_loss(field.given(field.no_conditions), data, generator).mean().backward()
        optimizer.step()
    assert near_clusters() == pytest.approx([0.5, 0.5], abs=0.12)
