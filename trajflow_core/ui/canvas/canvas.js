// The map's behaviour: its view, its two markers, and its messages to and from Streamlit.

const MAX_ZOOM = 17;
const MIN_HEIGHT = 380;
const PAGE_AROUND = 220; // pixels of the page above and below the map

const byId = (id) => document.getElementById(id);
const markers = [byId("origin"), byId("destination")];
const send = (type, fields) => parent.postMessage({ isStreamlitMessage: true, type, ...fields }, location.origin);

let args = {};
let backdrop = [];
let ends = [null, null]; // each [latitude, longitude]
let view = { longitude: 0, latitude: 0, zoom: 1 };

const map = new deck.Deck({
  parent: byId("map"),
  viewState: view,
  controller: { dragRotate: false, doubleClickZoom: false },
  getCursor: ({ isDragging }) => (isDragging ? "grabbing" : "crosshair"),
  onViewStateChange: ({ viewState }) => look(viewState),
  onResize: () => look(view),
  onError: (error) => (byId("hint").textContent = `The map cannot be drawn: ${error.message}`),
});

const viewport = () => new deck.WebMercatorViewport({ ...view, width: innerWidth, height: innerHeight });

function look({ longitude, latitude, zoom }) {
  view = { longitude, latitude, zoom: Math.max(0, Math.min(zoom, MAX_ZOOM)), maxZoom: MAX_ZOOM };
  map.setProps({ viewState: view });
  placeMarkers();
  placeNames();
}

// Show the journey, or else the model's whole area.
function fit(height) {
  const bounds = ends.includes(null) ? args.bounds : ends.map(([lat, lon]) => [lon, lat]);
  const padding = Math.min(innerWidth, height) / 4;
  look(new deck.WebMercatorViewport({ width: innerWidth, height }).fitBounds(bounds, { padding, maxZoom: 15 }));
}

function pin(element, [x, y]) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px` });
  return element;
}

function label(text, style = {}) {
  const element = Object.assign(document.createElement("div"), { textContent: text });
  Object.assign(element.style, style);
  return element;
}

function placeMarkers() {
  ends.forEach((end, i) => {
    markers[i].hidden = !end;
    if (end) pin(markers[i], viewport().project([end[1], end[0]]));
  });
  const missing = ends.indexOf(null);
  byId("hint").textContent =
    missing < 0 ? "Drag A or B, or click to start a new journey" : `Click to set the ${markers[missing].id}`;
}

// Larger places come first, and keep smaller ones from crowding them.
function placeNames() {
  const screen = viewport();
  const shown = [];
  for (const [name, lat, lon] of args.places ?? []) {
    const [x, y] = screen.project([lon, lat]);
    const visible = x > 0 && y > 0 && x < innerWidth && y < innerHeight;
    if (visible && shown.every((other) => Math.abs(other.x - x) > 85 || Math.abs(other.y - y) > 35)) {
      shown.push({ name, x, y });
    }
  }
  byId("places").replaceChildren(...shown.map(({ name, x, y }) => pin(label(name), [x, y])));
}

function moveEnd(i, { clientX, clientY }) {
  const [lon, lat] = viewport().unproject([clientX, clientY]);
  ends[i] = [lat, lon - 360 * Math.round(lon / 360)];
  placeMarkers();
}

// The time makes the value new even if the ends were reported before, and typed over since.
const report = () => send("streamlit:setComponentValue", { dataType: "json", value: { ends, at: Date.now() } });

// The browser's own events, as deck.gl holds a click back in case it turns out double.
let pressed;
byId("map").addEventListener("pointerdown", (event) => (pressed = event), true);
byId("map").addEventListener("click", (event) => {
  if (Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 4) return; // a pan
  if (!ends.includes(null)) ends = [null, null];
  moveEnd(ends.indexOf(null), event);
  report();
});

markers.forEach((marker, i) => {
  marker.onpointerdown = (event) => marker.setPointerCapture(event.pointerId);
  marker.onpointermove = (event) => marker.hasPointerCapture(event.pointerId) && moveEnd(i, event);
  marker.onpointerup = report;
});

byId("zoom-in").onclick = () => look({ ...view, zoom: view.zoom + 1 });
byId("zoom-out").onclick = () => look({ ...view, zoom: view.zoom - 1 });
byId("fit").onclick = () => fit(innerHeight);

function render({ args: next, theme }) {
  const previous = args;
  args = next;
  const dark = theme?.base === "dark";
  if (args.scene !== previous.scene || dark !== document.body.classList.contains("dark")) {
    backdrop = backdropLayers(args, dark);
    document.body.classList.toggle("dark", dark);
  }
  // Only news from the page may move a marker, which the user could be dragging.
  if (JSON.stringify(args.ends) !== JSON.stringify(previous.ends)) ends = [...args.ends];
  const height = Math.max(MIN_HEIGHT, parent.innerHeight - PAGE_AROUND);
  send("streamlit:setFrameHeight", { height });
  if (args.scene !== previous.scene) fit(height);
  map.setProps({ layers: [...backdrop, tripLayer(args)] });
  placeMarkers();
  const count = (mode) => args.modes.filter((own) => own === mode).length;
  byId("legend").replaceChildren(
    ...[...new Set(args.modes)].map((mode) => label(`${mode}: ${count(mode)}`, { borderColor: args.colours[mode] })),
  );
}

addEventListener("message", ({ source, data }) => source === parent && data.type === "streamlit:render" && render(data));
send("streamlit:componentReady", { apiVersion: 1 });
