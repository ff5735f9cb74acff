// What clicks do: set two points that can then be dragged, or close a road.

const markers = [byId("a"), byId("b")];
let ends = [null, null]; // each [latitude, longitude]

function placeMarkers() {
  ends.forEach((end, i) => {
    markers[i].hidden = !end;
    if (end) pin(markers[i], panels[0].viewport.project([end[1], end[0]]));
  });
  const missing = args.markers?.names[ends.indexOf(null)];
  const hint = missing ? `Click to set the ${missing}` : "Drag A or B, or click to start again";
  byId("hint").textContent = args.markers ? hint : args.closable ? "Click a road to close it, or to reopen it" : "";
}

function moveEnd(i, { clientX, clientY }) {
  const [lon, lat] = panels[0].viewport.unproject([clientX, clientY]);
  ends[i] = [lat, lon - 360 * Math.round(lon / 360)];
  placeMarkers();
}

// The time makes the value new even if the same was reported before.
const report = (value) => send("streamlit:setComponentValue", { dataType: "json", value: { ...value, at: Date.now() } });

function reportRoad({ clientX: x, clientY: y }) {
  const road = panels[0].roadAt(x, y);
  if (road) report({ edge: road.edge });
}

// The browser's own events, as deck.gl holds a click back in case it turns out double.
let pressed;
byId("panels").addEventListener("pointerdown", (event) => (pressed = event), true);
byId("panels").addEventListener("click", (event) => {
  const panned = Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 4;
  if (!panned && args.closable) reportRoad(event);
  if (panned || !args.markers) return;
  if (!ends.includes(null)) ends = [null, null];
  moveEnd(ends.indexOf(null), event);
  report({ ends });
});

markers.forEach((marker, i) => {
  marker.onpointerdown = (event) => marker.setPointerCapture(event.pointerId);
  marker.onpointermove = (event) => marker.hasPointerCapture(event.pointerId) && moveEnd(i, event);
  marker.onpointerup = () => report({ ends });
});
