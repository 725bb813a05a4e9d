// The picture, with its landmarks and mesh, and dragging by pointer or keyboard.

const GRAB_DISTANCE = 0.12; // Of the picture's side, so that a fingertip need not hit a dot.
const DRAG_THRESHOLD = 3; // Screen pixels; a click or a double click moves nothing.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Stage {
  #circles = [];
  #vertices = [];
  #pins = [];
  #span = 1;
  #chosen = null;
  #grab = null;
  #nudge = null;

  constructor(session) {
    this.session = session;
    this.face = find("#face");
    this.overlay = find("#overlay");
    this.face.addEventListener("load", () => this.face.dataset.frames++);
    this.overlay.addEventListener("pointerdown", (event) => this.#press(event));
    this.overlay.addEventListener("pointermove", (event) => this.#move(event));
    this.overlay.addEventListener("lostpointercapture", () => this.#release());
    this.overlay.addEventListener("pointerleave", () => this.#mark("near", null));
    this.overlay.addEventListener("dblclick", (event) => this.#pin(this.#nearest(this.#place(event))));
    this.overlay.addEventListener("keydown", (event) => this.#key(event));
    this.overlay.addEventListener("keyup", () => (this.#nudge = null));
    find("#pin").onclick = () => this.#pin(this.#chosen);
    find("#unpin-all").onclick = () => session.act({ kind: "pin" });
    find("#show-points").onchange = ({ target }) => find("#points").classList.toggle("concealed", !target.checked);
    find("#show-mesh").onchange = () => this.#drawMesh();
  }

  build({ mean, triangles, size, symmetric }) {
    Object.assign(this, { triangles, size });
    this.#chosen = null;
    this.#circles = mean.map((_, point) => {
      const label = `Landmark ${point + 1}`;
      const circle = makeSvg("circle", { r: 0.005, role: "button", "aria-label": label, tabindex: point ? -1 : 0 });
      circle.addEventListener("focus", () => this.#choose(point));
      return circle;
    });
    find("#points").replaceChildren(...this.#circles);
    find("#symmetric").disabled = !symmetric;
  }

  show({ picture, vertices, edit, span }) {
    this.face.src = picture;
    this.#span = span;
    this.#vertices = vertices.map((vertex) => vertex.map((value) => 0.5 + (value - 0.5) / span));
    this.#pins = edit.pins;
    this.#circles.forEach((circle, point) => {
      [circle.cx.baseVal.value, circle.cy.baseVal.value] = this.#vertices[point];
      const pinned = edit.pins.includes(point);
      circle.classList.toggle("pinned", pinned);
      if (circle.ariaPressed !== String(pinned)) circle.ariaPressed = pinned;
    });
    this.#drawMesh();
    this.#showPinButtons();
  }

  #drawMesh() {
    const triangles = find("#show-mesh").checked ? (this.triangles ?? []) : [];
    const path = triangles.map((corners) => `M${corners.map((vertex) => this.#vertices[vertex]).join("L")}Z`);
    find("#mesh").setAttribute("d", path.join(""));
  }

  #showPinButtons() {
    const label = this.#pins.includes(this.#chosen) ? "Unpin" : "Pin";
    if (find("#pin").textContent !== label) find("#pin").textContent = label;
    find("#pin").disabled = this.#chosen === null;
    find("#unpin-all").disabled = !this.#pins.length;
  }

  #mark(name, chosen) {
    this.#circles.forEach((circle, point) => circle.classList.toggle(name, point === chosen));
  }

  #choose(chosen) {
    this.#chosen = chosen;
    this.#nudge = null;
    this.#mark("chosen", chosen);
    this.#circles.forEach((circle, point) => (circle.tabIndex = point === chosen ? 0 : -1));
    this.#showPinButtons();
  }

  #place({ clientX, clientY }) {
    const box = this.overlay.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  }

  #nearest([x, y]) {
    const distances = this.#circles.map((_, point) => Math.hypot(this.#vertices[point][0] - x, this.#vertices[point][1] - y));
    const least = Math.min(...distances);
    return least < GRAB_DISTANCE ? distances.indexOf(least) : null;
  }

  #press(event) {
    const [x, y] = this.#place(event);
    const point = this.#nearest([x, y]);
    if (point === null || event.button !== 0 || this.#grab) return;
    event.preventDefault();
    this.#circles[point].focus({ preventScroll: true, focusVisible: false });
    this.overlay.setPointerCapture(event.pointerId);
    this.overlay.classList.add("dragging");
    const offset = [this.#vertices[point][0] - x, this.#vertices[point][1] - y];
    this.#grab = { point, offset, start: event, id: Symbol(), moved: false };
  }

  #move(event) {
    const [x, y] = this.#place(event);
    const grab = this.#grab;
    if (!grab) return this.#mark("near", this.#nearest([x, y]));
    if (event.pointerId !== grab.start.pointerId) return;
    grab.moved ||= Math.hypot(event.clientX - grab.start.clientX, event.clientY - grab.start.clientY) > DRAG_THRESHOLD;
    // A landmark that left the picture could not be picked up again.
    const target = [x + grab.offset[0], y + grab.offset[1]]
      .map((value) => 0.5 + this.#span * (Math.min(Math.max(value, 0), 1) - 0.5));
    if (grab.moved) this.#drag({ point: grab.point, target }, grab.id);
  }

  #release() {
    this.#grab = null;
    this.overlay.classList.remove("dragging");
  }

  #drag(move, id) {
    const modes = { symmetric: find("#symmetric").checked, free: find("#free").checked };
    this.session.act({ kind: "drag", ...move, ...modes }, id);
  }

  #pin(point) {
    if (point !== null) this.session.act({ kind: "pin", point });
  }

  #key(event) {
    const point = this.#chosen;
    if (point === null || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const stride = (event.shiftKey ? 4 : 1) / this.size;
      this.#nudge ??= { id: Symbol(), by: [0, 0] };
      this.#nudge.by = this.#nudge.by.map((value, axis) => value + stride * ARROWS[event.key][axis]);
      this.#drag({ point, target: this.#nudge.by, relative: true }, this.#nudge.id);
    } else if (["p", "P", " ", "Enter"].includes(event.key)) {
      this.#pin(point);
    } else if (event.key === "," || event.key === ".") {
      this.#circles.at((point + (event.key === "." ? 1 : -1)) % this.#circles.length).focus();
    } else {
      return;
    }
    event.preventDefault();
  }
}
