// Every slider, built from the model's description.

const RANGE = 3; // Standard deviations each way.
const UNFOLDED = 4;
const PREVIEW_PIXELS = 92;

class Sliders {
  #sliders = [];
  #values = {};
  #previews = Promise.resolve();
  #observer = null;

  constructor(session) {
    this.session = session;
  }

  // The controls' names and labels, in the page's order.
  get controls() {
    return this.#sliders.filter(({ name }) => name !== "variety");
  }

  build(model, { traits, shape, appearance, mean, gallery }) {
    this.#sliders = [];
    find("#trait-card").hidden = !traits.length;
    find("#traits").replaceChildren(...traits.map((name) => this.#row(name, capitalised(name))));
    const variety = { min: 0, max: 1.5, action: (value) => ({ kind: "variety", value }) };
    find("#variety").replaceChildren(this.#row("variety", "Variety", variety));

    this.#fold("#shape", shape.map(({ motion, share, similarity }, index) => {
      const label = `Shape ${index + 1}${similarity ? `: ${similarity}` : ""}`;
      return this.#component(`shape${index + 1}`, label, similarity ? null : share, [motionDiagram(mean, motion)]);
    }));

    // Previews cost two pictures each, so they are drawn one at a time, as they come into view.
    this.#observer?.disconnect();
    this.#observer = new IntersectionObserver((entries, observer) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        this.#previews = this.#previews.then(reporting(async () => {
          const { pictures } = await ask("preview", { model, edit: gallery[0].edit, control: target.dataset.control });
          target.querySelectorAll("img").forEach((image, end) => (image.src = pictures[end]));
        }));
      }
    });
    this.#fold("#appearance", appearance.map((share, index) => {
      const ends = ["low", "high"].map((end) => make("img", { alt: "", title: `At its ${end} end` }));
      const row = this.#component(`appearance${index + 1}`, `Appearance ${index + 1}`, share, ends);
      this.#observer.observe(row);
      return row;
    }));
  }

  show({ values, edit }) {
    this.#values = { ...values, variety: edit.origin.variety };
    find("#slider-variety").disabled = Boolean(edit.photo);
    for (const slider of this.#sliders) this.#refresh(slider);
  }

  #refresh(slider) {
    const value = this.#values[slider.name];
    // A thumb under the hand is ahead of the picture, and must not be pulled back.
    if (slider.held || this.session.isWaitingOn(slider.gesture) || slider.shown === value) return;
    slider.input.value = value;
    this.#print(slider, value);
  }

  #print(slider, value) {
    slider.shown = value;
    slider.output.textContent = (Math.abs(value) < 0.005 ? 0 : value).toFixed(2).replace("-", "−");
  }

  #row(name, label, { min = -RANGE, max = RANGE, action = (value) => ({ kind: "set", control: name, value }) } = {}) {
    const input = make("input", { type: "range", id: `slider-${name}`, min, max, step: 0.01 });
    const output = make("output", { ariaHidden: "true" });
    const slider = { name, label, input, output, gesture: Symbol(), held: false };
    input.addEventListener("input", () => {
      if (!slider.held) slider.gesture = Symbol();
      slider.held = true;
      this.#print(slider, input.valueAsNumber);
      this.session.act(action(input.valueAsNumber), slider.gesture);
    });
    for (const type of ["change", "pointerup", "blur"]) input.addEventListener(type, () => (slider.held = false));
    this.#sliders.push(slider);
    const row = make("div", { className: "slider" }, make("label", { htmlFor: input.id }, label), input, output);
    row.dataset.control = name;
    return row;
  }

  #component(name, label, share, preview) {
    const row = this.#row(name, label);
    const percent = share === null ? "" : `${(100 * share).toFixed(share < 0.001 ? 2 : 1)}%`;
    row.classList.add("component");
    row.append(make("span", { className: "note" }, percent), make("div", { className: "preview" }, ...preview));
    return row;
  }

  #fold(selector, rows) {
    const rest = rows.slice(UNFOLDED);
    const folded = make("details", { hidden: !rest.length }, make("summary", {}, `${rest.length} more`), ...rest);
    find(selector).replaceChildren(...rows.slice(0, UNFOLDED), folded);
  }
}

// The mean shape with a stroke for each landmark's motion, magnified so that small components show.
function motionDiagram(mean, motion) {
  const canvas = make("canvas", { width: PREVIEW_PIXELS, height: PREVIEW_PIXELS, title: "How the landmarks move" });
  const pen = canvas.getContext("2d");
  const box = around(mean, 1.4);
  const gain = (0.14 * PREVIEW_PIXELS) / Math.max(...motion.map((step) => Math.hypot(...step)));
  Object.assign(pen, { strokeStyle: "#2dd4bf", fillStyle: "#e4e4e7", lineWidth: 1.8, lineCap: "round" });
  mean.forEach((point, index) => {
    const [x, y] = point.map((value, axis) => (PREVIEW_PIXELS * (value - box[axis])) / box[2]);
    pen.stroke(new Path2D(`M${x} ${y}l${gain * motion[index][0]} ${gain * motion[index][1]}`));
    pen.fillRect(x - 1, y - 1, 2, 2);
  });
  return canvas;
}
