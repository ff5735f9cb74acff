// One map of those that stand side by side: its layers, title, legend, scale and place names.

function element(className, text = "", style = {}) {
  const made = Object.assign(document.createElement("div"), { className, textContent: text });
  Object.assign(made.style, style);
  return made;
}

function pin(made, [x, y]) {
  Object.assign(made.style, { left: `${x}px`, top: `${y}px` });
  return made;
}

class Panel {
  backdrop = [];
  drawings = [];

  constructor(parent) {
    this.frame = parent.appendChild(element("panel"));
    for (const part of ["deck", "places", "title box", "legend box", "scale"]) {
      this[part.split(" ")[0]] = this.frame.appendChild(element(part));
    }
    this.map = new deck.Deck({
      parent: this.deck,
      viewState: view,
      controller: { dragRotate: false, doubleClickZoom: false },
      getCursor: ({ isDragging }) => (isDragging ? "grabbing" : args.markers || args.closable ? "crosshair" : "grab"),
      pickingRadius: REACH,
      getTooltip: ({ layer, index, x, y }) => {
        const text = layer && index >= 0 ? layer.props.describe(index) : x >= 0 && this.roadAt(x, y)?.text;
        return text && { text };
      },
      onViewStateChange: ({ viewState }) => look(viewState),
      onResize: () => look(view),
      onAfterRender: () => (this.frame.dataset.drawn = this.content),
      onError: (error) => (this.title.textContent = `The map cannot be drawn: ${error.message}`),
    });
  }

  get viewport() {
    return new deck.WebMercatorViewport({ ...view, width: this.frame.clientWidth, height: innerHeight });
  }

  roadAt(x, y) {
    return this.drawings.map((drawing) => drawing.roadAt?.(this.viewport, [x, y])).find(Boolean);
  }

  show(title, layers) {
    this.content = args.content;
    this.title.textContent = title;
    this.drawings = layers.map((layer, i) => KINDS[layer.kind](layer, `${layer.kind} ${i}`));
    const entry = ([text, borderColor]) => element(borderColor ? "keyed" : "", text, { borderColor });
    this.legend.replaceChildren(...layers.flatMap((layer) => layer.legend).map(entry));
  }

  draw(moment) {
    this.map.setProps({ layers: [...this.backdrop, ...this.drawings.map((drawing) => drawing.at(moment))] });
  }

  look(places) {
    this.map.setProps({ viewState: view });
    const screen = this.viewport;

    // Larger places come first, and keep smaller ones from crowding them.
    const shown = [];
    for (const [name, lat, lon] of places) {
      const [x, y] = screen.project([lon, lat]);
      const visible = x > 30 && y > 30 && x < screen.width - 30 && y < screen.height - 45;
      if (visible && shown.every((other) => Math.abs(other.x - x) > 120 || Math.abs(other.y - y) > 60)) {
        shown.push({ name, x, y });
      }
    }
    this.places.replaceChildren(...shown.map(({ name, x, y }) => pin(element("", name), [x, y])));

    const most = 110 * screen.metersPerPixel;
    const metres = [5, 2, 1].map((digit) => digit * 10 ** Math.floor(Math.log10(most))).find((bar) => bar <= most);
    this.scale.textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
    this.scale.style.width = `${metres / screen.metersPerPixel}px`;
  }

  remove() {
    this.map.finalize();
    this.frame.remove();
  }
}
