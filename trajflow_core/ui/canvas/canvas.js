// The maps' shared view, and their messages to and from Streamlit.

const MAX_ZOOM = 17;
const MIN_HEIGHT = 380;

const byId = (id) => document.getElementById(id);
const send = (type, fields) => parent.postMessage({ isStreamlitMessage: true, type, ...fields }, location.origin);

const panels = [];
let args = {};
let places = [];
let view = { longitude: 0, latitude: 0, zoom: 1 };

function look({ longitude, latitude, zoom }) {
  view = { longitude, latitude, zoom: Math.max(0, Math.min(zoom, MAX_ZOOM)), maxZoom: MAX_ZOOM };
  sessionStorage.setItem(args.scene, JSON.stringify(view)); // for this tab's return from another page
  panels.forEach((panel) => panel.look(places));
  placeMarkers();
}

function fitted(bounds, height) {
  const width = Math.max(200, innerWidth / panels.length);
  const padding = Math.min(width, height) / (args.markers ? 7 : 20);
  return new deck.WebMercatorViewport({ width, height }).fitBounds(bounds, { padding, maxZoom: 15 });
}

byId("zoom-in").onclick = () => look({ ...view, zoom: view.zoom + 1 });
byId("zoom-out").onclick = () => look({ ...view, zoom: view.zoom - 1 });
byId("fit").onclick = () => look(fitted(args.bounds, innerHeight));

function showPanels() {
  const numbers = floats(args.numbers);
  const withArrays = (_, value) =>
    value?.floats === undefined ? value : numbers.subarray(value.start, value.start + value.floats);
  const described = JSON.parse(args.panels, withArrays);
  while (panels.length > described.length) panels.pop().remove();
  while (panels.length < described.length) panels.push(new Panel(byId("panels")));
  described.forEach(([title, layers], i) => panels[i].show(title, layers));
}

function render({ args: next, theme }) {
  const previous = args;
  args = { ...next, dark: theme?.base === "dark" };
  const changed = (...names) => names.some((name) => JSON.stringify(args[name]) !== JSON.stringify(previous[name]));
  const height = Math.max(MIN_HEIGHT, parent.innerHeight - args.spare);
  send("streamlit:setFrameHeight", { height });
  document.body.classList.toggle("dark", args.dark);

  if (changed("content")) showPanels();
  const repaint = changed("land_key", "streets_key", "tiles", "dark");
  for (const panel of panels) {
    if (repaint || !panel.backdrop.length) panel.backdrop = backdropLayers(args, args.dark);
  }
  if (repaint) places = args.tiles ? [] : JSON.parse(args.places);
  const grey = args.network.length ? "Grey: the network" : args.atlas.length && "Grey: the model's atlas";
  byId("sources").textContent = [grey, args.credit, "Natural Earth, GeoNames"].filter(Boolean).join(" · ");
  byId("tile-credit").hidden = !args.tiles;
  if (changed("tiles")) byId("notice").textContent = "";
  // Only a change on the page may move a marker, which the user could be dragging.
  if (changed("markers")) ends = [...(args.markers?.ends ?? [null, null])];
  look(changed("scene") ? (JSON.parse(sessionStorage.getItem(args.scene)) ?? fitted(args.focus, height)) : view);
  if (changed("content")) rewind();
  else if (repaint) showMoment();
}

addEventListener("message", ({ source, data }) => source === parent && data.type === "streamlit:render" && render(data));
