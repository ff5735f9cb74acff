// Plays the layers that move: trips through the day, or the flow from noise to routes.

const slider = byId("moment");
const moving = () => panels.flatMap((panel) => panel.drawings).find((drawing) => drawing.clock);
let frame = null; // the animation's next, while it plays

function showMoment() {
  panels.forEach((panel) => panel.draw(slider.valueAsNumber));
  byId("clock").textContent = moving()?.clock(slider.valueAsNumber) ?? "";
}

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  byId("play").textContent = "Play";
}

function play() {
  const [began, from] = [performance.now(), slider.valueAsNumber % 1];
  const advance = () => {
    slider.value = from + (performance.now() - began) / 1000 / moving().seconds;
    showMoment();
    if (slider.valueAsNumber < 1) frame = requestAnimationFrame(advance);
    else pause();
  };
  byId("play").textContent = "Pause";
  advance();
}

function rewind() {
  pause();
  slider.value = 0;
  byId("player").hidden = !moving();
  showMoment();
  if (moving() && !matchMedia("(prefers-reduced-motion)").matches) play();
}

byId("play").onclick = () => (frame === null ? play() : pause());
slider.oninput = () => {
  pause();
  showMoment();
};
