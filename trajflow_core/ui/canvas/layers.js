// deck.gl layers for the arguments that map.py and backdrop.py send.

const floats = (bytes) => new Float32Array(bytes.slice().buffer);
const rgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const spans = (offsets) => offsets.slice(1).map((stop, i) => [offsets[i], stop]);

function backdropLayers({ land, land_rings: rings, land_polygons: polygons, cells }, dark) {
  const coast = floats(land);
  const atlas = floats(cells); // longitude, latitude, metres, weight
  return [
    new deck.SolidPolygonLayer({
      id: "land",
      data: spans(polygons),
      positionFormat: "XY",
      getPolygon: ([first, stop]) => ({
        positions: coast.subarray(2 * rings[first], 2 * rings[stop]),
        holeIndices: rings.slice(first + 1, stop).map((start) => 2 * (start - rings[first])),
      }),
      getFillColor: dark ? [40, 44, 52] : [249, 248, 244],
    }),
    new deck.ScatterplotLayer({
      id: "atlas",
      data: { length: atlas.length / 4 },
      getPosition: (_, { index }) => [atlas[4 * index], atlas[4 * index + 1]],
      getRadius: (_, { index }) => 0.6 * atlas[4 * index + 2],
      getFillColor: (_, { index }) => [135, 140, 150, 40 + 130 * atlas[4 * index + 3]],
      radiusMinPixels: 0.6,
      radiusMaxPixels: 4,
    }),
  ];
}

function tripLayer({ fixes, offsets, modes, colours }) {
  const points = floats(fixes);
  const alpha = Math.max(50, 255 / modes.length ** 0.25); // so that shared stretches stand out
  return new deck.PathLayer({
    id: "trips",
    data: spans(offsets),
    positionFormat: "XY",
    wrapLongitude: true,
    getPath: ([start, stop]) => points.subarray(2 * start, 2 * stop),
    getColor: (_, { index }) => [...rgb(colours[modes[index]]), alpha],
    getWidth: 2.5,
    widthUnits: "pixels",
    jointRounded: true,
  });
}
