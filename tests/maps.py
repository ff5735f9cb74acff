"""Small hand-made maps, in the metres of `town`: east + i north."""

from itertools import pairwise

import numpy as np
from town import LAT, LON, degrees

from trajflow_core.geo import earth
from trajflow_core.network import read_network

STREET = {"highway": "residential"}


def osm_text(ways, restrictions=(), missing=(), ways_first=False):
    """Ways are (points, tags), numbered from 1, and meet where they share a point.

    A restriction is (from way, via point or list of ways, to way, tags). `missing` points have no node.
    """
    ids = {point: n for n, point in enumerate(dict.fromkeys(p for points, _ in ways for p in points), 1)}

    def tag_text(tags):
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())

    def member(role, kind, ref):
        return f'<member type="{kind}" ref="{ref}" role="{role}"/>'

    nodes = [
        '<node id="{}" lat="{:.7f}" lon="{:.7f}"/>'.format(n, *degrees(point))
        for point, n in ids.items()
        if point not in missing
    ]
    lines = [
        f'<way id="{n}">' + "".join(f'<nd ref="{ids[p]}"/>' for p in points) + f"{tag_text(tags)}</way>"
        for n, (points, tags) in enumerate(ways, 1)
    ]
    for n, (source, via, to, tags) in enumerate(restrictions, 1):
        vias = [("way", way) for way in via] if isinstance(via, list) else [("node", ids[via])]
        members = [
            member("from", "way", source),
            *(member("via", *one) for one in vias),
            member("to", "way", to),
        ]
        lines.append(
            f'<relation id="{n}">{"".join(members)}{tag_text({"type": "restriction"} | tags)}</relation>'
        )
    return "\n".join(
        ['<osm version="0.6">', *(lines + nodes[::-1] if ways_first else nodes + lines), "</osm>"]
    )


def network_in(folder, ways, *arguments, near=None, **options):
    (path := folder / "map.osm").write_text(osm_text(ways, *arguments, **options))
    return read_network(path, None if near is None else plane(near))


def plane(points):
    return earth.to_plane(*degrees(points))


def in_metres(points):
    """The inverse of `plane`."""
    lat, lon = earth.from_plane(points)
    return 111_195 * ((lon - LON) * np.cos(np.radians(LAT)) + 1j * (lat - LAT))


def grid_ways(blocks, block=200):
    """A two-way street for each side of each block."""
    steps = block * np.arange(blocks + 1)
    lines = [steps + 1j * y for y in steps] + [x + 1j * steps for x in steps]
    return [(list(pair), STREET) for line in lines for pair in pairwise(line.tolist())]


def way_ids(network, links):
    """The ways that some links follow, in order, each negative if against its direction."""
    links = links[links >= 0]
    ids = network.edges["way_id"].to_numpy()[links >> 1] * (1 - 2 * (links & 1))
    return ids[np.diff(ids, prepend=0) != 0].tolist()
