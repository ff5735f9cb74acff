// deck.gl layers for what basemap.py and layers.py send.

const TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";
const REACH = 6; // pixels from the pointer to what it points at

const floats = (bytes) => new Float32Array(bytes.slice().buffer);
const rgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const rgba = (hex) => [...rgb(hex), parseInt(hex.slice(7) || "ff", 16)];
const spans = (offsets) => Array.from(offsets.slice(1), (stop, i) => [offsets[i], stop]);
const fading = (count) => Math.max(45, 255 / count ** 0.18); // so that shared stretches stand out
const rounded = (value) => Number(value.toPrecision(3)).toLocaleString("en");
const LINE = { positionFormat: "XY", wrapLongitude: true, widthUnits: "pixels" };

function backdropLayers(args, dark) {
  const [coast, rings, polygons] = [args.land, args.land_rings, args.land_polygons].map(floats);
  const [network, atlas] = [args.network, args.atlas].map(floats);
  return [
    new deck.SolidPolygonLayer({
      id: "land",
      data: spans(polygons),
      positionFormat: "XY",
      getPolygon: ([first, stop]) => ({
        positions: coast.subarray(2 * rings[first], 2 * rings[stop]),
        holeIndices: Array.from(rings.slice(first + 1, stop), (start) => 2 * (start - rings[first])),
      }),
      getFillColor: dark ? [40, 44, 52] : [249, 248, 244],
    }),
    args.tiles &&
      new deck.TileLayer({
        id: "tiles",
        data: TILES,
        maxZoom: 19,
        tileSize: 256,
        onTileError: () => (byId("notice").textContent = "Some street tiles cannot be reached."),
        renderSubLayers: ({ id, data, tile }) =>
          new deck.BitmapLayer({ id, image: data, bounds: tile.boundingBox.flat(), desaturate: 0.8, opacity: dark ? 0.1 : 0.6 }),
      }),
    network.length && new deck.LineLayer({
      id: "network",
      data: { length: network.length / 5 }, // two ends, and a weight
      getSourcePosition: (_, { index }) => [network[5 * index], network[5 * index + 1]],
      getTargetPosition: (_, { index }) => [network[5 * index + 2], network[5 * index + 3]],
      getColor: (_, { index }) => [135, 140, 150, 35 + 90 * network[5 * index + 4]],
      getWidth: (_, { index }) => 0.6 + 1.2 * network[5 * index + 4],
    }),
    atlas.length && new deck.ScatterplotLayer({
      id: "atlas",
      data: { length: atlas.length / 4 }, // longitude, latitude, metres, weight
      getPosition: (_, { index }) => [atlas[4 * index], atlas[4 * index + 1]],
      getRadius: (_, { index }) => 0.6 * atlas[4 * index + 2],
      getFillColor: (_, { index }) => [135, 140, 150, 14 + 70 * atlas[4 * index + 3]],
      radiusMinPixels: 0.6,
      radiusMaxPixels: 14,
    }),
  ];
}

// The nearest line within reach, or -1. deck.gl would draw them all again, in seconds if it has no graphics card.
function lineUnder(screen, pixel, points, offsets, widths) {
  const [unwrapped, lat] = screen.unproject(pixel);
  const lon = unwrapped - 360 * Math.round(unwrapped / 360);
  const across = (512 * 2 ** screen.zoom) / 360; // pixels in a degree
  const up = across / Math.cos((lat * Math.PI) / 180);
  let [found, least] = [-1, REACH];
  for (let line = 0; line < widths.length; line++) {
    for (let i = 2 * offsets[line]; i < 2 * offsets[line + 1] - 2; i += 2) {
      const [x, y] = [across * (points[i] - lon), up * (points[i + 1] - lat)];
      const [dx, dy] = [across * (points[i + 2] - points[i]), up * (points[i + 3] - points[i + 1])];
      const along = Math.min(1, Math.max(0, -(x * dx + y * dy) / (dx * dx + dy * dy || 1)));
      const gap = Math.hypot(x + along * dx, y + along * dy) - widths[line] / 2;
      if (gap <= least) [found, least] = [line, gap];
    }
  }
  return found;
}

// Each kind gives `at(moment)`, its layers at a moment from 0 to 1, and if it moves, `clock` and `seconds`.
const KINDS = {
  paths({ points, offsets, group, palette, seconds, width = 1 }, id) {
    const [data, colours] = [spans(offsets), palette.map(rgb)];
    const lines = (alpha) => ({
      ...LINE,
      data,
      getPath: ([start, stop]) => points.subarray(2 * start, 2 * stop),
      getColor: (_, { index }) => [...colours[group[index]], alpha],
    });
    const getWidth = width * (data.length > 2000 ? 1 : data.length > 200 ? 1.5 : 2.5);
    const still = { id, ...lines(fading(data.length)), getWidth };
    if (!seconds) return { at: () => new deck.PathLayer(still) };

    const [first, last] = [Math.min, Math.max].map((pick) => seconds.reduce((a, b) => pick(a, b)));
    const now = (moment) => first + moment * (last - first);
    const moving = {
      id: `${id} moving`,
      ...lines(255),
      wrapLongitude: false, // which would split a path from its times
      getWidth: getWidth + 2,
      capRounded: true,
      getTimestamps: ([start, stop]) => seconds.subarray(start, stop),
      trailLength: Math.min((last - first) / 20, 1200),
    };
    return {
      at: (moment) => [
        new deck.PathLayer({ ...still, getColor: [135, 140, 150, 40] }),
        new deck.TripsLayer({ ...moving, currentTime: now(moment) }),
      ],
      clock: (moment) => new Date(1000 * now(moment)).toISOString().slice(11, 16),
      seconds: 25,
    };
  },

  flow({ points, shape: [frames, trips, keypoints], palette }, id) {
    const size = 2 * trips * keypoints;
    const at = (moment) => {
      const step = Math.min(Math.floor(moment * (frames - 1)), frames - 2);
      const share = moment * (frames - 1) - step;
      const between = (from, i) => from + share * (points[(step + 1) * size + i] - from);
      const now = points.subarray(step * size, (step + 1) * size).map(between);
      return new deck.PathLayer({
        ...LINE,
        id,
        data: Array.from({ length: trips }, (_, trip) => now.subarray(2 * keypoints * trip, 2 * keypoints * (trip + 1))),
        getPath: (path) => path,
        getColor: [...rgb(palette[0]), fading(trips)],
        getWidth: 2,
      });
    };
    return { at, clock: (moment) => `step ${Math.round(moment * (frames - 1))} of ${frames - 1}`, seconds: 5 };
  },

  roads({ points, offsets, ids, values, widths, group, palette, name, names, unit }, id) {
    const colours = palette.map(rgba);
    const roads = {
      ...LINE,
      id,
      data: spans(offsets),
      wrapLongitude: false, // no edge crosses the antimeridian
      getPath: ([start, stop]) => points.subarray(2 * start, 2 * stop),
      getColor: (_, { index }) => colours[group[index]],
      getWidth: (_, { index }) => widths[index],
    };
    const roadAt = (screen, pixel) => {
      const i = lineUnder(screen, pixel, points, offsets, widths);
      return i >= 0 && { edge: ids[i], text: `${names[name[i]]}: ${rounded(values[i])} ${unit}` };
    };
    return { at: () => new deck.PathLayer(roads), roadAt };
  },

  cells({ points, metres, values, group, palette, unit }, id) {
    const colours = palette.map(rgba);
    const cells = {
      id,
      data: { length: values.length },
      getPosition: (_, { index }) => [points[2 * index], points[2 * index + 1]],
      getFillColor: (_, { index }) => colours[group[index]],
      getRadius: 0.62 * metres,
      radiusMinPixels: 1,
      pickable: true,
      describe: (index) => `${rounded(values[index])} ${unit}`,
    };
    return { at: () => new deck.ScatterplotLayer(cells) };
  },
};
